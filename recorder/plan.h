#pragma once

// From what the user asks for and what the machine allows to who takes which samples, with no system call.

#include "channel/protocol.h"
#include "perfdata/metadata.h"
#include "recorder/events/event_opener.h"
#include "recorder/record_options.h"

namespace jitprof::recorder {

struct Machine {
  EventAccess access = EventAccess::kAll;
  /// How many CPUs can be busy at once, within the container's quota.
  double cpus = 1;
  std::optional<uint64_t> memory_headroom;
};

/// What the agent's timers sample. Their samples belong to the recording's first event.
enum class Timers : uint8_t { kNone, kSystemTime, kAllTime };

struct WallPlan {
  /// Its running time comes from a clock that is the last of the kernel's events, and whose place in the recording it
  /// takes. Otherwise that comes from the first event.
  bool has_own_clock = false;
  uint64_t sample_interval_ns = 0;
  uint64_t look_interval_ns = 0;
};

struct Plan {
  /// Empty where perf_event_open is refused and nothing needs it. Just `dummy` if only own events are asked for.
  std::vector<EventSpec> kernel_events;
  std::vector<perfdata::OwnEvent> own_events;
  Sampling sampling;
  Timers timers = Timers::kNone;
  std::optional<WallPlan> wall;
  channel::Orders orders;
};

/// With less memory than this left in its container, the recorder stops.
inline constexpr uint64_t kLeastHeadroom = 8 << 20;
/// That, and the recorder's own memory with one JVM.
inline constexpr uint64_t kHeadroomToStart = kLeastHeadroom + (16 << 20);

/// Throws Error if the container has no room for a recorder.
Plan make_plan(const RecordOptions& options, const Machine& machine);

/// All of the recording's events: those that the kernel has opened, or the timers', and then the own events, with ids
/// from `first_id`. The first own event takes the place and the ids of a `dummy` that is there only for its sake.
std::vector<perfdata::Event> recorded_events(const Plan& plan, std::vector<perfdata::Event> kernel_events,
                                             uint64_t first_id);

/// Its place among a recording's events.
std::optional<uint32_t> index_of(perfdata::OwnEvent event, const std::vector<perfdata::Event>& events);

}  // namespace jitprof::recorder
