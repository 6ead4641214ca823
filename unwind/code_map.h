#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <map>

#include "arch/exit_path.h"
#include "hotspot/method_reader.h"
#include "symbols/address_map.h"
#include "unwind/x86_64_native.h"

namespace jitprof::unwind {

/// What is known about leaving the frame of one pc. The common kinds need no other memory.
struct Step {
  enum class Kind : uint8_t {
    kInvalid,       ///< no frame can have this pc
    kNative,        ///< by `rule`
    kCloned,        ///< just after the clone system call: by `path` in the parent, and the new thread's first frame
    kSized,         ///< a finished frame of `frame_size` bytes
    kInHandler,     ///< as kSized, in the stub that passes an exception on
    kDeoptimized,   ///< as kSized, but the frame holds its own pc; in the handler, once `path` has pushed a word
    kInterpreted,   ///< a finished interpreter frame
    kHalfBuilt,     ///< an interpreter frame once `path` has run
    kHalfLeft,      ///< in the interpreter, with its frame already gone if `path` leads to a caller
    kByPath,        ///< by where `path` leads
    kBarrier,       ///< a virtual thread's return to frames that are on the heap
    kFramePointer,  ///< generated code of which nothing is known
  };

  Kind kind = Kind::kInvalid;
  /// This return address is known to be in a carrier, at the call that runs a virtual thread.
  mutable bool follows_enter_special = false;
  uint32_t frame_size = 0;
  NativeRule rule;
  const hotspot::Blob* blob = nullptr;
  std::unique_ptr<arch::ExitPath> path;
};

/// Knows the code of a process that is gone.
class StepSource {
 public:
  /// Nullopt leaves the address to the map's own mappings.
  virtual std::optional<Step> step_at(uint64_t pc, bool interrupted) = 0;

 protected:
  ~StepSource() = default;
};

/// One process's code, and the steps that were worked out for its addresses.
class CodeMap {
 public:
  /// `table` is null for a file that cannot be read, and must outlive the map.
  void map_file(uint64_t start, uint64_t size, uint64_t file_offset, const CallFrameTable* table);
  void map_anonymous(uint64_t start, uint64_t size);
  void inherit_mappings(const CodeMap& parent) { mappings_ = parent.mappings_; }

  /// These must outlive the map. Without memory, only code that has unwind tables can be left.
  void set_memory(hotspot::Memory* memory) { memory_ = memory; }
  void set_source(StepSource* source) { source_ = source; }
  void set_jvm(hotspot::Jvm* jvm) { jvm_ = jvm; }
  /// Until set_jvm(), generated code is then known to be the stubs of a JVM that is starting.
  void await_jvm() { awaits_jvm_ = true; }
  hotspot::Jvm* jvm() const { return jvm_; }
  hotspot::ContinuationMethods& continuation_methods() { return continuation_methods_; }

  /// Valid until the next call.
  const Step& step_at(uint64_t pc, bool interrupted) {
    const auto found = steps_.find(key_of(pc, interrupted));
    return found != steps_.end() ? found->second : learn_step(pc, interrupted);
  }

  /// How far above the stack pointer the frame pointer is, at a pc whose rule needs it. Nullopt if the code does not
  /// tell.
  std::optional<uint32_t> frame_depth_at(uint64_t pc);

  /// The blob that holds the address, or null.
  const hotspot::Blob* blob_at(uint64_t address);

  /// From here on, what is known may be out of date. Pointers that were handed out last until then.
  void begin_batch(bool is_told_of_unloads);
  bool is_told_of_unloads() const { return is_told_of_unloads_; }
  /// The JVM has unloaded the code at this address.
  void forget_code(uint64_t address);
  /// Forgets the code at this address if the JVM has replaced it. It looks once a batch.
  void forget_if_replaced(uint64_t address);
  /// How many blobs were forgotten in this batch.
  size_t forgotten_count() const { return forgotten_blobs_.size(); }
  void forget_all();
  /// For steps that came from the source.
  void forget_steps_at(uint64_t pc) {
    for (const bool interrupted : {false, true}) steps_.erase(key_of(pc, interrupted));
  }
  size_t step_count() const { return steps_.size(); }

 private:
  struct Region {
    bool is_file = false;
    const CallFrameTable* table = nullptr;
    uint64_t file_start = 0;  ///< where offset 0 would be mapped
  };
  struct KnownBlob {
    hotspot::Blob blob;
    std::vector<uint64_t> keys;
    uint64_t checked_in_batch = 0;
  };
  using Blobs = std::map<uint64_t, KnownBlob>;

  static uint64_t key_of(uint64_t pc, bool interrupted) {
    return std::rotl(pc, 1) ^ uint64_t { interrupted };
  }

  const Step& learn_step(uint64_t pc, bool interrupted);
  Step native_step(const symbols::AddressMap<Region>::Range& range, uint64_t pc, bool interrupted);
  Blobs::iterator find_known(uint64_t address);
  KnownBlob* find_or_read(uint64_t address);
  void forget(Blobs::iterator known);

  symbols::AddressMap<Region> mappings_;
  hotspot::Memory* memory_ = nullptr;
  StepSource* source_ = nullptr;
  hotspot::Jvm* jvm_ = nullptr;
  bool awaits_jvm_ = false;
  hotspot::ContinuationMethods continuation_methods_;
  Blobs blobs_;  ///< by code_end
  boost::unordered_flat_map<uint64_t, Step> steps_;
  boost::unordered_flat_map<uint64_t, std::optional<uint32_t>> frame_depths_;
  Step unknown_;
  uint64_t batch_ = 0;
  bool is_told_of_unloads_ = false;
  // A walk may still hold what it has just found to be out of date.
  std::vector<Blobs::node_type> forgotten_blobs_;
  std::vector<Step> forgotten_steps_;
};

}  // namespace jitprof::unwind
