#pragma once

// The names that -e takes, for `list` and for hints.

#include <array>

#include "recorder/events/event_spec.h"

namespace jitprof::recorder {

enum class EventKind : uint8_t { kJvm, kHardware, kSoftware, kCache, kPmu, kVendor, kTracepoint };
inline constexpr std::array kEventKinds = {EventKind::kJvm,       EventKind::kHardware, EventKind::kSoftware,
                                           EventKind::kCache,     EventKind::kPmu,      EventKind::kVendor,
                                           EventKind::kTracepoint};

struct NamedEvent {
  std::string name;
  std::string alias;
  std::string description;
};

/// Hardware and cache events are all there, whether or not this machine can count them.
std::vector<NamedEvent> events_of_kind(EventKind kind, const std::string& pmu_folder = kPmuFolder);

/// "The nearest are: a, b." Empty if none is near.
std::string hint_at_nearest(std::string_view misspelt, const std::vector<std::string>& names);

}  // namespace jitprof::recorder
