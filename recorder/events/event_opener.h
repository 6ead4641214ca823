#pragma once

// perf_event_open: what to try when it fails, and what to say when nothing helps.

#include "base/descriptor.h"
#include "base/error.h"
#include "recorder/events/event_spec.h"

namespace jitprof::recorder {

/// The call itself is forbidden, by the kernel's settings or by a container.
struct EventsRefused : Error {
  using Error::Error;
};

/// How much of its own processes this user may sample.
enum class EventAccess { kAll, kUserOnly, kNone };
EventAccess event_access();

/// Cycles at the highest precise level that opens. Without hardware counters or access to the kernel, cpu-clock.
EventSpec default_event();

/// Whether this machine has the counter, and this user may count their own processes with it.
bool can_count(const EventSpec& spec);

/// The highest frequency that the kernel accepts now.
uint64_t max_frequency();

/// Where one descriptor counts.
struct Place {
  pid_t tid = -1;  ///< -1: every task
  int cpu = -1;    ///< -1: every CPU
};

struct OpenedEvent {
  EventSpec spec;
  size_t spec_index = 0;  ///< in the list that was asked for
  perf_event_attr attr{};
  /// The kernel was left out only because watching it is not allowed.
  bool kernel_refused = false;
  std::string cgroup;
  Descriptor cgroup_folder;
  /// One for each place; not open if the place's thread had ended, or its CPU lacks the event.
  std::vector<Descriptor> descriptors;

  /// Sets errno if it fails.
  Descriptor open(Place place, int leader) const;
  /// Also gives up what an older kernel lacks or this user may not have, and changes `spec` and `attr` to match.
  Descriptor open_with_fallbacks(Place place, int leader);
  /// Throws Error or EventsRefused, with the cause and the remedy.
  [[noreturn]] void explain(Place place, int error) const;
};

}  // namespace jitprof::recorder
