#pragma once

#include <set>

#include "channel/ring.h"
#include "recorder/interpreted_methods.h"

namespace jitprof::recorder {

/// All that the stack walker keeps for one process, from its fork or exec to its end.
class LiveProcess final : unwind::FrameNamer {
 public:
  LiveProcess(uint32_t pid, DefinitionContext& context);

  /// Of a forked child, which is not its parent's JVM: it has none of its threads.
  void inherit_mappings(const LiveProcess& parent);
  /// `table` is null for anonymous memory and unreadable files.
  void map(const perfdata::Mmap& mapping, const unwind::CallFrameTable* table);

  /// Before the first of some samples that were all taken before this call. Without an agent, `shared` is null.
  void begin_batch(const channel::SharedMemory* shared);

  /// Appends the sample's user frames to `chain`, with a root that gives the cause if they are not all there.
  void walk(unwind::Walker& walker, const unwind::Registers& registers, Bytes stack, size_t requested_size,
            std::vector<uint64_t>& chain);

  bool has_code_at(uint64_t pc) { return code_.step_at(pc, true).kind != unwind::Step::Kind::kInvalid; }

  void flush() { definitions_.flush(); }
  /// Why this JVM's stacks cannot be whole, as a sentence; empty if they can.
  std::string problem() const;

  void add_thread(uint32_t tid) { threads_.insert(tid); }
  /// Returns whether it was the last. Threads whose start was lost do not count.
  bool end_thread(uint32_t tid) { return threads_.erase(tid) != 0 && threads_.empty(); }

 private:
  uint64_t interpreted(const unwind::InterpretedFrame& frame) override;
  uint64_t marker(std::string_view name) override { return definitions_.marker(name); }

  void open_jvm();
  void forget_unloaded_code(const channel::SharedMemory& shared);
  void fill_hole(const unwind::StackCopy& copy);
  std::string_view root_for(unwind::Ending ending, bool copy_was_full) const;

  uint32_t pid_;
  const DefinitionContext& context_;
  ProcessMemory memory_;
  unwind::CodeMap code_;
  FrameDefinitions definitions_;
  std::set<uint32_t> threads_{pid_};

  const symbols::ElfFile* jvm_library_ = nullptr;
  uint64_t jvm_load_bias_ = 0;
  bool has_generated_code_ = false;
  bool has_tried_jvm_ = false;
  bool is_forked_jvm_ = false;
  bool can_redefine_classes_ = false;
  std::optional<hotspot::Jvm> jvm_;
  std::optional<InterpretedMethods> methods_;
  const std::atomic<uint64_t>* collected_at_ = nullptr;
  uint64_t unloads_done_ = 0;
  uint64_t unloads_seen_ = 0;
};

}  // namespace jitprof::recorder
