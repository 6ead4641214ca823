#pragma once

// perf_event_open: what to try when it fails, and what to say when nothing helps.

#include "base/descriptor.h"
#include "recorder/event_spec.h"

namespace jitprof::recorder {

/// Cycles at the highest precise level that opens, or cpu-clock without hardware counters.
EventSpec default_event();

/// The highest frequency that the kernel accepts now.
uint64_t max_frequency();

std::vector<int> online_cpus();

struct OpenedEvent {
  EventSpec spec;
  perf_event_attr attr{};
  /// The kernel was left out only because sampling it is not allowed.
  bool kernel_refused = false;
  std::vector<Descriptor> per_cpu;
};

/// Gives up what an older kernel lacks or this user may not have, and changes `spec` and `attr` to match.
/// Throws Error with the cause and the remedy.
OpenedEvent open_event(EventSpec spec, perf_event_attr attr, pid_t pid, const std::vector<int>& cpus);

}  // namespace jitprof::recorder
