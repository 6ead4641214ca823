#pragma once

#include <memory>

#include "counting/ended_threads.h"

namespace jitprof::counting {

perf_event_attr counting_attr(const recorder::EventSpec& event);

/// On a CPU with several kinds of core, a generic hardware event counts on only one. This gives an event for each.
std::vector<recorder::EventSpec> for_each_kind_of_core(const std::vector<recorder::EventSpec>& events,
                                                       const std::string& pmu_folder = recorder::kPmuFolder);

/// The open counters of one run.
class Counters {
 public:
  /// `splits_command` asks for the parts of a command's counts, which are known only once it has ended. Throws Error.
  Counters(const std::vector<recorder::EventSpec>& events, const recorder::Scope& scope, pid_t command,
           bool splits_command);

  /// With what had to be given up to open them.
  const std::vector<recorder::EventSpec>& events() const { return events_; }
  std::vector<std::string> notes() const;

  void start();
  void stop() { set_.stop(); }
  void add_descriptors(std::vector<pollfd>& descriptors) const;
  void drain();

  /// What was counted since the last call.
  std::vector<Count> read();

 private:
  /// What one event has counted at one place since the last reading.
  struct Share {
    size_t event = 0;
    recorder::Place place;
    RawCount raw;
  };

  void name_running_threads();
  std::vector<Share> read_shares();

  std::vector<recorder::EventSpec> events_;
  std::vector<uint32_t> pids_;
  bool is_by_cpu_;
  recorder::EventSet set_;
  std::unique_ptr<EndedThreads> ended_;
  std::string split_problem_;
  /// Of the running processes, if there is a JVM among them.
  std::unordered_map<pid_t, Part> running_;
  std::vector<RawCount> previous_;  ///< for each descriptor
};

}  // namespace jitprof::counting
