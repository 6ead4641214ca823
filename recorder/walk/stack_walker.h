#pragma once

#include "perfdata/metadata.h"
#include "recorder/agents/agent_hub.h"
#include "recorder/walk/live_process.h"
#include "recorder/wall/thread_probe.h"

namespace jitprof::recorder {

/// The stage that replaces a sample's registers and stack bytes with a callchain, and saves what readers will need to
/// name it. Nothing after it sees those bytes.
class StackWalker final : public Stage {
 public:
  /// With `reads_all_code`, no JVM's own dump is used, since it could not be part of a chunk.
  StackWalker(const std::vector<perfdata::Event>& events, const AgentHub& agents, bool reads_all_code,
              std::vector<std::string>& notes, Stage& next);

  /// Before any sample, and for each new chunk.
  void start_folder(const std::string& jit_folder);
  /// For the JVMs that were running before the recording, once their mappings are known.
  void prepare();

  /// Before records that were all made before this call.
  void begin_batch();
  void on_sample(uint32_t event, const perfdata::Sample& sample) override { on_labelled_sample(event, sample, {}); }
  void on_labelled_sample(uint32_t event, const perfdata::Sample& sample, std::string_view label) override;
  void on_record(Bytes record) override;

  /// Whether code was lately freed before it could be named, so that batches should be short.
  bool is_racing() const;
  /// Drops the processes that were gone at the previous call and whose end was lost, and libraries that none has.
  void sweep();

  /// Appends a sleeping thread's user frames to `chain`, and tells why it sleeps.
  jitdump::ThreadState walk_sleep(uint32_t pid, uint32_t tid, uint64_t time, const Sleep& sleep,
                                  std::vector<uint64_t>& chain);
  /// The address of a marker, for samples from `time` on.
  uint64_t marker(uint32_t pid, uint64_t time, std::string_view name);
  /// Of the JVMs that have no agent to report them.
  void add_pauses(jitdump::GcPauses& pauses);

  /// Writes the definitions of the frames so far. Throws Error.
  void flush();
  /// Adds to the notes what is amiss with the processes that still run.
  void note_problems();

 private:
  struct Entry {
    std::unique_ptr<LiveProcess> process;
    uint64_t batch = 0;
    bool was_gone = false;
  };

  Entry& entry_of(uint32_t pid);
  /// Ready for the current batch.
  LiveProcess& process_of(uint32_t pid);
  LiveProcess& begin_sample(uint32_t pid, uint32_t tid, uint64_t time);
  void note_problem(const LiveProcess& process);
  void retire(uint32_t pid);
  void on_task(uint32_t type, const perfdata::Task& task);
  /// Returns whether the record goes on.
  bool on_mapping(Bytes record);
  void preserve(LiveProcess& process, perfdata::Sample& sample);

  const std::vector<perfdata::Event>& events_;
  const AgentHub& agents_;
  bool reads_all_code_;
  std::vector<std::string>& notes_;
  Stage& next_;
  DefinitionContext context_;
  Libraries libraries_;
  boost::unordered_flat_map<uint32_t, Entry> processes_;
  unwind::Walker walker_;
  std::vector<uint64_t> chain_;
  uint64_t batch_ = 0;
};

}  // namespace jitprof::recorder
