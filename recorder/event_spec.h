#pragma once

// From what the user asked for to a perf_event_attr, with no system call.

#include <linux/perf_event.h>

#include <cstdint>
#include <string>
#include <vector>

#include "recorder/scope.h"

namespace jitprof::recorder {

struct EventSpec {
  std::string name;  ///< without modifiers
  uint32_t type = 0;
  uint64_t config = 0;
  /// With neither, both are sampled, as far as that is allowed.
  bool only_user = false;
  bool only_kernel = false;
  uint8_t precise_level = 0;
  /// It belongs to the group that the nearest earlier event without this mark leads.
  bool is_member = false;
  /// It is left out, and counted, if it will not open.
  bool is_optional = false;

  /// As perf spells it: "cycles:upp".
  std::string full_name() const;
};

/// Splits at the commas that are neither in braces nor among an event's terms.
std::vector<std::string> split_event_list(std::string_view list);

/// Reads a list such as "cpu-clock:u,page-faults". Throws Error.
std::vector<EventSpec> parse_events(std::string_view list);

enum class CallGraph : uint8_t { kNone, kFramePointers, kUnwind };

/// A record's size has 16 bits.
inline constexpr uint32_t kMaxStackSize = 65528;

struct Sampling {
  uint64_t frequency = 0;  ///< used if the period is 0
  uint64_t period = 0;
  CallGraph call_graph = CallGraph::kUnwind;
  /// The most bytes of its stack that a sample copies for unwinding.
  uint32_t stack_size = kMaxStackSize;
  /// Every record names its event, even if there is only one.
  bool identifies_events = false;
  /// The most bytes for all rings together.
  size_t ring_memory = 32 << 20;
};

/// The attr of one of a recording's events. The first also reports tasks and mappings.
perf_event_attr make_attr(const EventSpec& event, const Sampling& sampling, size_t index, size_t event_count);

/// Sets when the event starts and whether new tasks inherit it.
void apply_scope(perf_event_attr& attr, const EventSpec& event, const Scope& scope);

}  // namespace jitprof::recorder
