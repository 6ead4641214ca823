#pragma once

#include "hotspot/java_threads.h"
#include "recorder/process/thread_ids.h"
#include "recorder/walk/own_dump.h"

namespace jitprof::recorder {

/// Gives a JVM's threads their Java names from its heap, as COMM records, where no agent reports them.
class WholeThreadNames {
 public:
  WholeThreadNames(const hotspot::Jvm& jvm, DefinitionContext& context, uint32_t pid)
      : threads_(jvm),
        context_(context),
        pid_(pid),
        ids_(pid),
        launcher_(jvm.version() <= 8 ? short_name_of(pid) : "") {}

  /// Names the threads that have none yet, and those whose samples have asked for it.
  void read();
  /// Before the context's sample goes on.
  void before_sample(uint32_t tid);
  /// The thread has given the kernel this name.
  void on_short_name(uint32_t tid, std::string_view name);
  void forget(uint32_t tid) { known_.erase(tid); }

 private:
  struct Known {
    /// As the kernel last reported it. The heap is read later, when the thread may be on to its next name.
    std::string start;
    uint64_t start_holds_until = 0;
    std::string name;
    uint64_t fresh_until = 0;
    bool is_wanted = true;
  };

  hotspot::JavaThreads threads_;
  DefinitionContext& context_;
  uint32_t pid_;
  ThreadIds ids_;
  /// The name that JDK 8 leaves a thread until it is renamed.
  std::string launcher_;
  std::unordered_map<uint32_t, Known> known_;
  uint64_t next_read_ = 0;
};

}  // namespace jitprof::recorder
