#include "recorder/events/event_catalog.h"

#include <fmt/core.h>

#include <tuple>

#include "base/edit_distance.h"
#include "perfdata/event_names.h"
#include "recorder/events/pmus.h"
#include "recorder/events/tracepoints.h"
#include "recorder/events/vendor_events.h"

namespace jitprof::recorder {
namespace {

constexpr size_t kMostHints = 5;

std::vector<NamedEvent> generic_events_of(uint32_t type) {
  std::vector<NamedEvent> events;
  for (const perfdata::GenericEvent& event : perfdata::generic_events()) {
    if (event.type == type) events.push_back({event.name, event.alias});
  }
  return events;
}

}  // namespace

std::vector<NamedEvent> events_of_kind(EventKind kind, const std::string& pmu_folder) {
  std::vector<NamedEvent> events;
  switch (kind) {
    case EventKind::kJvm:
      return {{"wall", "", "Elapsed time of each thread, running or not"},
              {"alloc", "", "Bytes allocated on the Java heap"},
              {"lock", "", "Time spent waiting for Java locks"}};
    case EventKind::kHardware:
      return generic_events_of(PERF_TYPE_HARDWARE);
    case EventKind::kSoftware:
      return generic_events_of(PERF_TYPE_SOFTWARE);
    case EventKind::kCache:
      return generic_events_of(PERF_TYPE_HW_CACHE);
    case EventKind::kPmu:
      for (const Pmu& pmu : Pmu::all_in(pmu_folder)) {
        for (const std::string& alias : pmu.aliases()) events.push_back({fmt::format("{}/{}/", pmu.name(), alias)});
      }
      break;
    case EventKind::kVendor:
      for (const VendorEvent& event : vendor_events()) events.push_back({event.name, "", event.description});
      break;
    case EventKind::kTracepoint:
      for (const std::string& name : tracepoints_matching("*:*")) {
        // Most of ftrace's own records are no events.
        if (!name.starts_with("ftrace:") || tracepoint_id(name)) events.push_back({name});
      }
      break;
  }
  return events;
}

std::string hint_at_nearest(std::string_view misspelt, const std::vector<std::string>& names) {
  // Of the names that hold the word with equally few edits, the shortest is the nearest.
  std::vector<std::tuple<size_t, size_t, std::string_view>> ranked;
  ranked.reserve(names.size());
  for (const std::string& name : names) ranked.emplace_back(distance_to_part(misspelt, name), name.size(), name);
  std::ranges::sort(ranked);
  std::string hint;
  for (size_t i = 0; i < std::min(ranked.size(), kMostHints); ++i) {
    const auto [edits, size, name] = ranked[i];
    if (edits > std::get<0>(ranked.front()) || edits > misspelt.size() / 4) break;
    hint.append(i == 0 ? "The nearest are: " : ", ").append(name);
  }
  return hint.empty() ? hint : hint + ". ";
}

}  // namespace jitprof::recorder
