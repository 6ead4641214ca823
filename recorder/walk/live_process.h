#pragma once

#include <set>

#include "recorder/walk/libraries.h"
#include "recorder/walk/live_jvm.h"

namespace jitprof::recorder {

/// All that the stack walker keeps for one process, from its fork or exec to its end.
class LiveProcess final : public unwind::FrameNamer {
 public:
  /// For `borrow_memory`, see ProcessMemory.
  LiveProcess(uint32_t pid, DefinitionContext& context, std::function<Descriptor()> borrow_memory);

  /// Of a forked child, which is not its parent's JVM: it has none of its threads.
  void inherit_mappings(const LiveProcess& parent);
  void map(const perfdata::Mmap& mapping, Libraries& libraries);
  /// Its JIT code is described by a dump that is not the recorder's.
  void expect_dump() { has_dump_ = true; }
  bool has_jvm_library() const { return jvm_library_.file != nullptr; }
  /// Null unless it is a JVM that has started and can be read.
  LiveJvm* jvm();

  /// Before the first of some samples that were all taken before this call.
  void begin_batch(const AgentHelp& help);
  void watch_pauses();
  void add_pauses(jitdump::GcPauses& pauses);

  /// Appends the sample's user frames to `chain`, with a root that gives the cause if they are not all there.
  void walk(unwind::Walker& walker, const unwind::Registers& registers, Bytes stack, size_t requested_size,
            std::vector<uint64_t>& chain);
  /// Drops the frames from `first` up to the next Java frame, if there is one.
  void trim_to_java(std::vector<uint64_t>& chain, size_t first);
  bool has_code_at(uint64_t pc) { return code_.step_at(pc, true).kind != unwind::Step::Kind::kInvalid; }
  uint64_t marker(std::string_view name) override { return definitions_.marker(name); }

  /// Whether readers can name its code only with what preserve() saves.
  bool needs_preserving() const { return (live_jvm_ && !has_dump_) || !copied_.empty(); }
  /// Saves what readers need to name the instruction at `address`. Returns 0, or a marker to use in its place.
  uint64_t preserve(uint64_t address);

  void flush();
  /// For a new chunk.
  void restart();

  /// Why this JVM's stacks cannot be whole, as a sentence; empty if they can.
  std::string problem() const;

  void add_thread(uint32_t tid);
  /// Returns whether it was the last. Threads whose start was lost do not count.
  bool end_thread(uint32_t tid);
  void on_short_name(uint32_t tid, std::string_view name);

 private:
  uint64_t interpreted(const unwind::InterpretedFrame& frame) override;

  WholeThreadNames* thread_names();
  void fill_hole(const unwind::StackCopy& copy);
  std::string_view root_for(unwind::Ending ending, bool copy_was_full) const;

  uint32_t pid_;
  DefinitionContext& context_;
  std::set<std::shared_ptr<Library>> libraries_;
  ProcessMemory memory_;
  unwind::CodeMap code_;
  FrameDefinitions definitions_;
  std::set<uint32_t> threads_{pid_};
  /// The libraries of which readers need a copy.
  symbols::AddressMap<Library*> copied_;

  JvmLibrary jvm_library_;
  bool has_generated_code_ = false;
  bool has_tried_jvm_ = false;
  bool has_dump_ = false;
  bool is_forked_jvm_ = false;
  bool can_redefine_classes_ = false;
  AgentHelp help_;
  std::optional<hotspot::Jvm> jvm_;
  std::optional<LiveJvm> live_jvm_;
};

}  // namespace jitprof::recorder
