#pragma once

// The names that a CPU's maker gives its events, such as INST_RETIRED.ANY_P, through libpfm4.

#include "recorder/events/event_spec.h"

namespace jitprof::recorder {

bool has_vendor_library();

/// Nullopt if this CPU has no such event, or there is no libpfm4.
std::optional<EventSpec> vendor_event_named(const std::string& name);

struct VendorEvent {
  std::string name;
  std::string description;
};
/// Of this CPU, one for each unit mask.
std::vector<VendorEvent> vendor_events();

}  // namespace jitprof::recorder
