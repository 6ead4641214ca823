#pragma once

// From what the user asked for to a perf_event_attr. Nothing here opens an event.

#include <linux/perf_event.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/host.h"
#include "recorder/events/scope.h"

namespace jitprof::recorder {

struct EventSpec {
  std::string name;  ///< as it was spelt, without modifiers
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  std::string tracepoint;  ///< "sched:sched_switch"

  /// With neither, both are sampled, as far as that is allowed.
  bool only_user = false;
  bool only_kernel = false;
  uint8_t precise_level = 0;
  std::string other_modifiers;  ///< of kOtherModifiers

  // From its terms, which come before the command line's options.
  std::string label;
  uint64_t period = 0;
  uint64_t frequency = 0;
  bool omits_stacks = false;

  // From its PMU.
  std::vector<int> cpus;  ///< where it can be opened; empty for anywhere
  double scale = 1;       ///< from a count to the unit
  std::string unit;

  /// It belongs to the group that the nearest earlier event without this mark leads.
  bool is_member = false;
  /// It is left out, and counted, if it will not open.
  bool is_optional = false;

  bool has_modifier(char letter) const { return other_modifiers.find(letter) != std::string::npos; }
  /// As perf spells it: "cycles:upp", "cpu/event=0x3c/u".
  std::string full_name() const;
};

inline constexpr uint8_t kMaxPreciseLevel = 3;
/// The hypervisor, not idle, in guests, on the host, pinned, and as precise as possible.
inline constexpr std::string_view kOtherModifiers = "hIGHDP";
inline constexpr const char* kPmuFolder = "/sys/bus/event_source/devices";

/// Splits at the commas that are neither in braces nor among an event's terms.
std::vector<std::string> split_event_list(std::string_view list);

/// Reads a list such as "{cycles,instructions}:u,sched:*,cpu/event=0x3c/". Throws Error.
std::vector<EventSpec> parse_events(std::string_view list, const std::string& pmu_folder = kPmuFolder);

enum class CallGraph : uint8_t { kNone, kFramePointers, kUnwind };

/// A record's size has 16 bits.
inline constexpr uint32_t kMaxStackSize = 65528;

struct Sampling {
  uint64_t frequency = 0;  ///< used if the period is 0
  uint64_t period = 0;
  /// The user gave no rate, so each hit of a tracepoint is a sample.
  bool is_default_rate = false;
  CallGraph call_graph = kHostHasUnwinder ? CallGraph::kUnwind : CallGraph::kFramePointers;
  /// The most bytes of its stack that a sample copies for unwinding.
  uint32_t stack_size = kMaxStackSize;
  /// Every record names its event, even if there is only one.
  bool identifies_events = false;
  /// The most bytes for all rings together.
  size_t ring_memory = 32 << 20;
};

/// What to count, and in which modes.
perf_event_attr selecting_attr(const EventSpec& event);

/// Whether samples may come much faster than a recorder takes them.
bool comes_in_bursts(const perf_event_attr& attr);

/// The attr of one of a recording's events. The first also reports tasks and mappings.
perf_event_attr make_attr(const EventSpec& event, const Sampling& sampling, size_t index, size_t event_count);

/// Sets when the event starts and whether new tasks inherit it.
void apply_scope(perf_event_attr& attr, const EventSpec& event, const Scope& scope);

}  // namespace jitprof::recorder
