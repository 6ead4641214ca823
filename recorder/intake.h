#pragma once

#include "recorder/agents/agent_hub.h"
#include "recorder/events/kernel_events.h"
#include "recorder/plan.h"
#include "recorder/process/process_scanner.h"
#include "recorder/short_name_filter.h"

namespace jitprof::recorder {

/// The pipeline's start: the kernel's rings, the agents' rings and /proc, as one stream in time order.
class Intake final : Stage {
 public:
  /// `command` is held before its exec. Throws Error.
  Intake(const Plan& plan, const Scope& scope, pid_t command, AgentHub& agents, Stage& next);

  const std::vector<perfdata::Event>& events() const { return events_; }
  /// Null where the agents take all samples.
  const KernelEvents* kernel() const { return kernel_ ? &*kernel_ : nullptr; }

  /// Describes processes that are running already, as far as that has not been done.
  void describe(const std::vector<uint32_t>& pids);
  void start();
  /// Its items are put in order with the others. Every thread is then described, though it takes no samples.
  void add_thread_watcher(Source& source) { thread_watcher_ = &source; }

  /// Returns when there is work, when `other` is readable, or after the limit.
  void wait(const Descriptor& other, uint64_t limit_ns);
  /// Delivers all that was made up to `until`, which has passed.
  void drain(uint64_t until);
  void stop();
  /// After the last drain().
  void deliver_unreported_loss();

 private:
  void on_sample(uint32_t event, const perfdata::Sample& sample) override;
  void on_labelled_sample(uint32_t event, const perfdata::Sample& sample, std::string_view label) override;
  void on_record(Bytes record) override;
  void on_pause(uint32_t pid, uint64_t start, uint64_t duration) override { next_.on_pause(pid, start, duration); }
  void follow_without_events(const std::vector<AgentHub::Arrival>& arrivals);
  void pace(uint64_t elapsed);

  AgentHub& agents_;
  Stage& next_;
  std::optional<KernelEvents> kernel_;
  std::vector<perfdata::Event> events_;
  ProcessScanner scanner_;
  std::vector<uint32_t> described_;
  Source* thread_watcher_ = nullptr;
  ShortNameFilter short_names_;
  uint64_t interval_;
  uint64_t drained_at_;
  uint64_t next_sweep_ = 0;
  Encoder renamed_;
  std::vector<pollfd> waited_;
  std::vector<Source*> sources_;
};

}  // namespace jitprof::recorder
