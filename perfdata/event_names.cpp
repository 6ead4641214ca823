#include "perfdata/event_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"

namespace jitprof::perfdata {
namespace {

/// By number. Each has its spellings, the usual one first.
using Names = std::span<const char* const>;

constexpr std::array kHardware = {"cycles cpu-cycles",
                                  "instructions",
                                  "cache-references",
                                  "cache-misses",
                                  "branches branch-instructions",
                                  "branch-misses",
                                  "bus-cycles",
                                  "stalled-cycles-frontend idle-cycles-frontend",
                                  "stalled-cycles-backend idle-cycles-backend",
                                  "ref-cycles"};
constexpr std::array kSoftware = {
    "cpu-clock",    "task-clock",     "page-faults faults", "context-switches cs", "cpu-migrations migrations",
    "minor-faults", "major-faults",   "alignment-faults",   "emulation-faults",    "dummy",
    "bpf-output",   "cgroup-switches"};
constexpr std::array kCaches = {
    "L1-dcache l1-d l1d L1-data", "L1-icache l1-i l1i L1-instruction", "LLC L2", "dTLB d-tlb Data-TLB",
    "iTLB i-tlb Instruction-TLB", "branch branches bpu btb bpc",       "node"};
constexpr std::array kOperations = {"load loads read", "store stores write",
                                    "prefetch prefetches speculative-read speculative-load"};
constexpr std::array kResults = {"refs Reference ops access", "misses miss"};

bool has_operation(uint64_t cache, uint64_t operation) {
  if (cache == PERF_COUNT_HW_CACHE_L1I) return operation != PERF_COUNT_HW_CACHE_OP_WRITE;
  const bool is_read_only = cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU;
  return !is_read_only || operation == PERF_COUNT_HW_CACHE_OP_READ;
}

GenericEvent cache_event(uint64_t cache, uint64_t operation, uint64_t result) {
  const std::vector<std::string_view> forms = split(kOperations[operation], " ");
  const bool misses = result == PERF_COUNT_HW_CACHE_RESULT_MISS;
  return {
      .type = PERF_TYPE_HW_CACHE,
      .config = cache | operation << 8 | result << 16,
      .name = fmt::format("{}-{}{}", split(kCaches[cache], " ")[0], forms[misses ? 0 : 1], misses ? "-misses" : "")};
}

/// Takes one of the names, and a dash after it, off the front of `text`.
std::optional<uint64_t> take(Names names, std::string_view& text) {
  for (uint64_t number = 0; number < names.size(); ++number) {
    for (const std::string_view word : split(names[number], " ")) {
      if (!text.starts_with(word) || (text != word && (text[word.size()] != '-' || text.ends_with('-')))) continue;
      text.remove_prefix(std::min(text.size(), word.size() + 1));
      return number;
    }
  }
  return std::nullopt;
}

std::optional<GenericEvent> cache_event_named(std::string_view name) {
  const std::optional<uint64_t> cache = take(kCaches, name);
  if (!cache) return std::nullopt;
  const uint64_t operation = take(kOperations, name).value_or(PERF_COUNT_HW_CACHE_OP_READ);
  const uint64_t result = take(kResults, name).value_or(PERF_COUNT_HW_CACHE_RESULT_ACCESS);
  if (!name.empty() || !has_operation(*cache, operation)) return std::nullopt;
  return cache_event(*cache, operation, result);
}

std::vector<GenericEvent> simple_events() {
  std::vector<GenericEvent> events;
  for (const auto& [type, names] :
       {std::pair<uint32_t, Names>{PERF_TYPE_HARDWARE, kHardware}, {PERF_TYPE_SOFTWARE, kSoftware}}) {
    for (uint64_t config = 0; config < names.size(); ++config) {
      const std::vector<std::string_view> words = split(names[config], " ");
      events.push_back({type, config, std::string(words[0]), std::string(words.size() > 1 ? words[1] : "")});
    }
  }
  return events;
}

}  // namespace

std::vector<GenericEvent> generic_events() {
  std::vector<GenericEvent> events = simple_events();
  for (uint64_t cache = 0; cache < kCaches.size(); ++cache) {
    for (uint64_t operation = 0; operation < kOperations.size(); ++operation) {
      if (!has_operation(cache, operation)) continue;
      for (uint64_t result = 0; result < kResults.size(); ++result)
        events.push_back(cache_event(cache, operation, result));
    }
  }
  return events;
}

std::optional<GenericEvent> generic_event_named(std::string_view name) {
  for (const GenericEvent& event : simple_events()) {
    if (name == event.name || (!name.empty() && name == event.alias)) return event;
  }
  return cache_event_named(name);
}

std::string name_from_attr(const perf_event_attr& attr) {
  static const std::vector<GenericEvent> known = generic_events();
  const auto found = std::ranges::find_if(
      known, [&](const GenericEvent& event) { return event.type == attr.type && event.config == attr.config; });
  std::string name = found != known.end() ? found->name : fmt::format("event-{}/{:#x}", attr.type, attr.config);
  if (attr.exclude_kernel != attr.exclude_user) name += attr.exclude_kernel ? ":u" : ":k";
  return name;
}

}  // namespace jitprof::perfdata
