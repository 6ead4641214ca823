#include "counting/figures.h"

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "perfdata/event_names.h"

namespace jitprof::counting {
namespace {

using recorder::EventSpec;

constexpr double kSecondsPerNs = 1e-9;
constexpr double kMsPerNs = 1e-6;

struct RatioRule {
  std::string_view event;
  std::string_view base;
  double factor;
  std::string_view unit;
};

constexpr auto kRatioRules = std::to_array<RatioRule>({
    {"instructions", "cycles", 1, "insn per cycle"},
    {"branch-misses", "branches", 100, "% of all branches"},
    {"cache-misses", "cache-references", 100, "% of all cache refs"},
    {"stalled-cycles-frontend", "cycles", 100, "% frontend cycles idle"},
    {"stalled-cycles-backend", "cycles", 100, "% backend cycles idle"},
    {"L1-dcache-load-misses", "L1-dcache-loads", 100, "% of all L1-dcache accesses"},
    {"L1-icache-load-misses", "L1-icache-loads", 100, "% of all L1-icache accesses"},
    {"LLC-load-misses", "LLC-loads", 100, "% of all LL-cache accesses"},
    {"dTLB-load-misses", "dTLB-loads", 100, "% of all dTLB cache accesses"},
    {"iTLB-load-misses", "iTLB-loads", 100, "% of all iTLB cache accesses"},
});

template <typename Value>
Mean mean_of(const std::vector<Reading>& runs, const Value& value_of) {
  const auto count = static_cast<double>(runs.size());
  Mean mean;
  for (const Reading& run : runs) mean.value += static_cast<double>(value_of(run));
  mean.value /= count;
  double squares = 0;
  for (const Reading& run : runs) squares += std::pow(static_cast<double>(value_of(run)) - mean.value, 2);
  if (count > 1) mean.error = std::sqrt(squares / (count - 1) / count);
  return mean;
}

bool is_clock(const EventSpec& event) {
  return event.type == PERF_TYPE_SOFTWARE && event.config <= PERF_COUNT_SW_TASK_CLOCK;
}

/// The upper half of a generic event's config chooses a kind of core.
std::string generic_name(const EventSpec& event) {
  return perfdata::name_from_attr({.type = event.type, .config = static_cast<uint32_t>(event.config)});
}

Figure figure_of(const EventSpec& event, size_t index, const std::vector<Reading>& runs) {
  const double scale = is_clock(event) ? kMsPerNs : event.scale;
  const auto mean = [&](auto value_of) {
    return mean_of(runs, [&](const Reading& run) { return value_of(run.counts[index]); });
  };
  Figure figure{.event = event.full_name(),
                .unit = is_clock(event) ? "msec" : event.unit,
                .count = mean([&](const Count& count) { return count.value * scale; }),
                .is_whole_number = scale == std::floor(scale)};
  const double running = mean([](const Count& count) { return count.running_ns; }).value;
  const double enabled = mean([](const Count& count) { return count.enabled_ns; }).value;
  figure.running_ns = std::llround(running);
  if (running != enabled) figure.running_percent = 100 * running / enabled;
  if (running == 0) figure.absence = runs.front().counts[index].is_supported ? "<not counted>" : "<not supported>";
  if (std::ranges::all_of(runs, [&](const Reading& run) { return run.counts[index].parts.has_value(); })) {
    ByPart<double>& parts = figure.parts.emplace();
    for (size_t part = 0; part < parts.size(); ++part) {
      parts[part] = mean([&](const Count& count) { return count.parts.value()[part] * scale; }).value;
    }
  }
  return figure;
}

Ratio rate_of(double per_second) {
  Ratio rate{per_second, "/sec"};
  for (const char* prefix : {"K", "M", "G"}) {
    if (rate.value >= 1000) rate = {rate.value / 1000, prefix + std::string("/sec")};
  }
  return rate;
}

std::optional<Ratio> ratio_of(size_t index, const std::vector<EventSpec>& events, const Figures& figures) {
  const EventSpec& event = events[index];
  const Figure& figure = figures.events[index];
  if (!figure.absence.empty()) return std::nullopt;
  // Zero if there is no such event in the same cgroup.
  const auto count_of = [&](const auto& is_wanted) {
    for (size_t other = 0; other < events.size(); ++other) {
      if (is_wanted(events[other]) && figures.events[other].cgroup == figure.cgroup)
        return figures.events[other].count.value;
    }
    return 0.0;
  };
  const double count = figure.count.value;
  if (is_clock(event)) return Ratio{count / 1000 / figures.elapsed_seconds.value, "CPUs utilized"};
  const std::string name = generic_name(event);
  if (const auto* rule = std::ranges::find(kRatioRules, name, &RatioRule::event); rule != kRatioRules.end()) {
    const double base = count_of([&](const EventSpec& other) {
      return generic_name(other) == rule->base && other.only_user == event.only_user &&
             other.only_kernel == event.only_kernel && other.config >> 32 == event.config >> 32;
    });
    if (base > 0) return Ratio{rule->factor * count / base, std::string(rule->unit)};
  }
  const double cpu_seconds = count_of(is_clock) / 1000;
  if (cpu_seconds == 0) return std::nullopt;
  return name == "cycles" ? Ratio{count / cpu_seconds / kNsPerSecond, "GHz"} : rate_of(count / cpu_seconds);
}

}  // namespace

Figures figures_of(const std::vector<EventSpec>& events, const recorder::Scope& scope,
                   const std::vector<Reading>& runs) {
  const auto seconds = [&](uint64_t Reading::* time) {
    return mean_of(runs, [&](const Reading& run) { return static_cast<double>(run.*time) * kSecondsPerNs; });
  };
  Figures figures{.runs = runs.size(),
                  .elapsed_seconds = seconds(&Reading::elapsed_ns),
                  .user_seconds = seconds(&Reading::user_ns).value,
                  .system_seconds = seconds(&Reading::system_ns).value};
  std::vector<EventSpec> shown;
  for (size_t index = 0; index < events.size(); ++index) {
    if (events[index].is_optional && !runs.front().counts[index].is_supported) continue;
    shown.push_back(events[index]);
    figures.events.push_back(figure_of(events[index], index, runs));
    figures.events.back().cgroup = scope.cgroup_of(index);
  }
  for (size_t index = 0; index < shown.size(); ++index) figures.events[index].ratio = ratio_of(index, shown, figures);
  return figures;
}

}  // namespace jitprof::counting
