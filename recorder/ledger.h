#pragma once

#include "jitdump/summary.h"
#include "recorder/intake.h"
#include "recorder/jvm_watch.h"

namespace jitprof::recorder {

/// Keeps account of what the samples do not show: CPU times, ends of processes, and work that went unrecorded.
class Ledger {
 public:
  Ledger(const RecordOptions& options, const Plan& plan, const std::vector<uint32_t>& targets, const Intake& intake,
         Command& command, std::vector<std::string>& notes);

  /// When sampling starts.
  void start();
  void on_sample(uint32_t event, const perfdata::Sample& sample, std::string_view label);
  void on_record(Bytes record);
  void after_drain();

  /// Whether all processes that the scope names have ended. It also takes their CPU times while they can be had.
  bool have_targets_ended();

  /// For a file that is still being written.
  jitdump::Summary summary() const;
  /// For a file that is finished. The next one starts from here.
  jitdump::Summary close_file(uint64_t lost_samples);
  /// Before the last close_file().
  void add_last_notes(const AgentHub& agents);

 private:
  CpuTime cpu_time();

  const RecordOptions& options_;
  const Plan& plan_;
  const Intake& intake_;
  Command& command_;
  std::vector<std::string>& notes_;
  JvmWatch jvms_;
  /// As last seen.
  std::map<uint32_t, CpuTime> target_times_;
  CpuTime accounted_;
  uint64_t first_event_samples_ = 0;
  uint64_t first_event_weight_ = 0;
  uint64_t sampled_system_ns_ = 0;
  uint64_t events_ended_at_ = 0;
  bool has_unrecorded_work_ = false;
  bool has_told_rate_ = false;
};

}  // namespace jitprof::recorder
