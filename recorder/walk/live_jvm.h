#pragma once

#include "recorder/agents/agent_help.h"
#include "recorder/walk/collector_counters.h"
#include "recorder/walk/interpreted_methods.h"
#include "recorder/walk/sampled_code.h"
#include "recorder/walk/whole_thread_names.h"
#include "recorder/wall/wait_classifier.h"

namespace jitprof::recorder {

/// libjvm.so as one process has mapped it.
struct JvmLibrary {
  const symbols::ElfFile* file = nullptr;
  uint64_t load_bias = 0;

  hotspot::VmLayout read_layout(hotspot::Memory& memory) const;
};

/// Names what the samples of a started JVM show, from its memory.
class LiveJvm {
 public:
  LiveJvm(hotspot::Jvm& jvm, JvmLibrary library, ProcessMemory& memory, unwind::CodeMap& code,
          FrameDefinitions& definitions, DefinitionContext& context, uint32_t pid);

  /// Before the recording starts, does what would hold up its first samples.
  void prepare();
  /// Often, whether or not there are samples.
  void watch_pauses() {
    if (help_.shared == nullptr) pauses_.look();
  }
  /// Adds the pauses since the previous call, unless an agent reports them.
  void add_pauses(uint32_t pid, ProcessMemory& memory, jitdump::GcPauses& pauses);
  void begin_batch(const AgentHelp& help, bool may_redefine);

  InterpretedMethods& interpreted() { return interpreted_; }
  SampledCode& compiled() { return compiled_; }
  WaitClassifier& waits() { return waits_; }
  /// Null if an agent names them.
  WholeThreadNames* thread_names() { return help_.names_threads ? nullptr : &thread_names_; }

 private:
  void forget_unloaded_code(const channel::SharedMemory& shared);
  uint64_t stub_list();

  hotspot::Jvm& jvm_;
  JvmLibrary library_;
  unwind::CodeMap& code_;
  AgentHelp help_;
  PauseClock pauses_;
  InterpretedMethods interpreted_;
  SampledCode compiled_;
  WholeThreadNames thread_names_;
  WaitClassifier waits_{jvm_, code_};
  std::optional<CollectorCounters> collectors_;
  std::optional<uint64_t> stub_list_;
  uint64_t unloads_done_ = 0;
  uint64_t unloads_seen_ = 0;
};

}  // namespace jitprof::recorder
