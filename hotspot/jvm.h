#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hotspot/code_heaps.h"

namespace jitprof::hotspot {

enum class BlobKind : uint8_t {
  kCompiled,
  kNativeWrapper,  ///< also method-handle linkers and the continuation intrinsics
  kInterpreter,
  kAdapter,           ///< passes on in the interpreter's convention
  kDeoptimization,    ///< replaces its caller's frame
  kSignatureHandler,  ///< copies a native method's arguments; JVMTI never reports these
  kStub,
};

BlobKind blob_kind_of(std::string_view name);

/// What a stack walk needs of one piece of the code cache.
struct Blob {
  uint64_t address = 0;
  BlobKind kind = BlobKind::kStub;
  uint64_t code_start = 0;
  uint64_t code_end = 0;
  /// In bytes, with the return address; 0 if the blob does not say.
  uint32_t frame_size = 0;

  // The rest is for nmethods.
  uint32_t compile_id = 0;
  uint64_t method = 0;
  uint64_t frame_complete = 0;
  /// After the method's own code come stubs for its calls, then its handlers for exceptions and deoptimization.
  uint64_t stubs_start = 0;
  uint64_t handlers_start = 0;
  /// A deoptimized frame returns to one of these, and keeps its real pc at `original_pc_offset` from its sp.
  std::array<uint64_t, 2> deopt_handlers{};
  int32_t original_pc_offset = 0;
  /// Ascending code offsets that have a PcDesc, which every call to Java or into the VM has at its return address.
  std::vector<uint32_t> described_offsets;

  bool describes(uint64_t pc) const;
};

enum class InterpreterPart : uint8_t { kMethodEntry, kReturnEntry, kOther };

/// A HotSpot VM, read from outside. Nothing that its memory holds can make a call fail other than by its result.
class Jvm {
 public:
  /// Nullopt if the tables lack something that a stack walk needs.
  static std::optional<Jvm> open(Memory& memory, const VmLayout& layout);

  Memory& memory() const { return *memory_; }
  const VmLayout& layout() const { return layout_; }

  /// Until this has been true once, the VM has no code, and nothing below may be called.
  bool has_started();
  /// 8, 11, ...
  int version() const { return version_; }

  bool in_code_cache(uint64_t address) const { return heaps_.contains(address); }
  std::optional<Blob> read_blob(uint64_t address) const;
  /// Whether other code has taken the blob's place at `address`. Only nmethods are freed after they have run.
  bool has_replaced(const Blob& blob, uint64_t address) const;

  InterpreterPart interpreter_part(uint64_t pc);
  /// Whether the interpreter takes a monitor there, for a synchronized block or method.
  bool enters_monitor_at(uint64_t pc);

  /// A C string of the VM's, which may be cut short; empty if it cannot be read.
  std::string text_at(uint64_t address) const;
  /// Where a part of a blob lies, by whichever of the two fields this VM has.
  uint64_t place_in(uint64_t blob, Field pointer, Field offset) const;
  /// An nmethod's array of PcDescs.
  std::optional<std::vector<uint8_t>> read_pc_descs(uint64_t blob) const;

  /// The address of the 64-bit count of unloaded classes; 0 under -XX:-UsePerfData, or while it is not yet made.
  uint64_t find_unloaded_class_counter() const;

 private:
  struct Codelet {
    uint64_t end;
    InterpreterPart part;
    bool enters_monitor;
  };

  Jvm(Memory& memory, const VmLayout& layout) : memory_(&memory), layout_(layout) {}

  bool read_nmethod(Blob& blob) const;
  void read_codelets();
  const Codelet* codelet_at(uint64_t pc);

  Memory* memory_;
  VmLayout layout_;
  CodeHeaps heaps_;
  int version_ = 0;
  std::vector<Codelet> codelets_;
};

}  // namespace jitprof::hotspot
