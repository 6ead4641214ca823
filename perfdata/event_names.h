#pragma once

// perf's names for the events that mean the same on every machine.

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jitprof::perfdata {

struct GenericEvent {
  uint32_t type = 0;
  uint64_t config = 0;
  std::string name;
  std::string alias;
};

/// Hardware, software and cache events.
std::vector<GenericEvent> generic_events();

/// Also knows the many other spellings of cache events, such as "l1d-read-miss".
std::optional<GenericEvent> generic_event_named(std::string_view name);

/// Such as "cycles:u", or else the event's numbers.
std::string name_from_attr(const perf_event_attr& attr);

}  // namespace jitprof::perfdata
