#include "recorder/plan.h"

#include <fmt/core.h>

#include <cmath>

#include "base/clock.h"
#include "base/host.h"

namespace jitprof::recorder {
namespace {

using perfdata::OwnEvent;

constexpr uint64_t kRingMemoryPerCpu = 8 << 20;
constexpr uint64_t kSmallestAgentRing = 1 << 20;
constexpr uint64_t kLargestAgentRing = 8 << 20;

bool is_plain_clock(const EventSpec& event) {
  return event.type == PERF_TYPE_SOFTWARE && !event.only_user && !event.only_kernel &&
         (event.config == PERF_COUNT_SW_CPU_CLOCK || event.config == PERF_COUNT_SW_TASK_CLOCK);
}

Timers choose_timers(const RecordOptions& options, const std::vector<EventSpec>& events, EventAccess access) {
  const bool follows_whole_processes = options.scope.is_command() || (!options.scope.pids.empty());
  if (events.empty() || !follows_whole_processes || options.agent == AgentUse::kNever) return Timers::kNone;
  if (access == EventAccess::kNone && events.size() == 1 && is_plain_clock(events.front())) {
    return Timers::kAllTime;
  }
  const bool adds_system_time = access == EventAccess::kUserOnly && is_plain_clock(events.front()) &&
                                options.sampling.call_graph == CallGraph::kUnwind;
  return adds_system_time ? Timers::kSystemTime : Timers::kNone;
}

uint64_t ring_memory_on(const Machine& machine, const RecordOptions& options) {
  const auto is_bursty = [](const EventSpec& event) { return comes_in_bursts(selecting_attr(event)); };
  // A ring must hold what comes while the recorder waits for a CPU.
  const uint64_t factor = !options.chunks && std::ranges::any_of(options.events, is_bursty) ? 4 : 1;
  const uint64_t wanted =
      factor * std::min<uint64_t>(Sampling().ring_memory, std::ceil(machine.cpus) * kRingMemoryPerCpu);
  if (!machine.memory_headroom) return wanted;
  if (*machine.memory_headroom < kHeadroomToStart) {
    throw Error(fmt::format("this container has only {} MB of memory left, and a recorder could get it killed",
                            *machine.memory_headroom >> 20),
                fmt::format("Leave {} MB free under its limit, or record from the host or another container.",
                            kHeadroomToStart >> 20));
  }
  return std::min(wanted, *machine.memory_headroom / 8);
}

/// It reports tasks and mappings, and takes no samples.
EventSpec tracker() {
  EventSpec dummy = parse_events("dummy:u").front();
  dummy.period = 1;
  dummy.omits_stacks = true;
  return dummy;
}

uint64_t interval_of(const Sampling& sampling) {
  return sampling.period != 0 ? sampling.period : kNsPerSecond / sampling.frequency;
}

void plan_wall(const Scope& scope, Plan& plan) {
  // Each look wakes the recorder, which costs several times as much as a CPU sample.
  constexpr uint64_t kShortestDefaultLookInterval = 5 * kNsPerMs;
  constexpr uint64_t kShortestLookInterval = kNsPerMs / 10;
  if (scope.is_system_wide()) {
    throw Error("-e wall follows the threads of given processes, not CPUs", "Give a command, or a process with -p.");
  }
  std::vector<EventSpec>& events = plan.kernel_events;
  const uint64_t interval = interval_of(plan.sampling);
  plan.wall = {.has_own_clock = events.empty() || !is_plain_clock(events.front()) || events.front().omits_stacks,
               .sample_interval_ns = interval,
               .look_interval_ns = std::max(
                   interval, plan.sampling.is_default_rate ? kShortestDefaultLookInterval : kShortestLookInterval)};
  if (plan.wall->has_own_clock) events.push_back(parse_events("cpu-clock").front());
  std::ranges::stable_partition(plan.own_events, [](OwnEvent event) { return event == OwnEvent::kWall; });
}

void order_timers(Plan& plan) {
  Sampling& sampling = plan.sampling;
  // The event's own terms come before the options.
  const perf_event_attr clock = make_attr(plan.kernel_events.front(), sampling, 0, 1);
  plan.orders.timer_interval_ns = clock.freq ? kNsPerSecond / clock.sample_freq : clock.sample_period;
  if (plan.timers == Timers::kAllTime) plan.kernel_events.clear();
  if (sampling.call_graph == CallGraph::kFramePointers) {
    // Only the kernel follows frame pointers.
    sampling.call_graph = kHostHasUnwinder ? CallGraph::kUnwind : CallGraph::kNone;
  }
  plan.orders.only_system_time = plan.timers == Timers::kSystemTime;
}

perfdata::Event recorded_own_event(perfdata::OwnEvent own, const Sampling& sampling, size_t index, uint64_t id) {
  const EventSpec spec{.type = PERF_TYPE_SOFTWARE, .config = config_of(own), .period = 1};
  perfdata::Event event{.attr = make_attr(spec, sampling, index, 1), .ids = {id}, .name = std::string(name_of(own))};
  event.attr.sample_type |= PERF_SAMPLE_PERIOD | (counts_bytes(own) ? PERF_SAMPLE_WEIGHT : 0);
  event.attr.exclude_kernel = event.attr.exclude_hv = 1;
  return event;
}

/// For `events` that end in wall.
void join_wall_to_clock(const WallPlan& plan, std::vector<perfdata::Event>& events) {
  perfdata::Event& clock = events[plan.has_own_clock ? events.size() - 2 : 0];
  events.back().attr.exclude_kernel = clock.attr.exclude_kernel;
  if (!plan.has_own_clock) return;
  clock.name = events.back().name;
  clock.attr.config = events.back().attr.config;
  clock.attr.sample_type |= PERF_SAMPLE_PERIOD;
  events.pop_back();
}

}  // namespace

Plan make_plan(const RecordOptions& options, const Machine& machine) {
  Plan plan{.kernel_events = options.events, .own_events = options.own_events, .sampling = options.sampling};
  if (options.has(OwnEvent::kWall)) plan_wall(options.scope, plan);
  plan.timers = choose_timers(options, plan.kernel_events, machine.access);
  Sampling& sampling = plan.sampling;
  sampling.ring_memory = ring_memory_on(machine, options);
  // An agent's dump could not be cut into chunks, and it cannot begin one in a JVM that is running.
  plan.orders.describes_code = !options.chunks && !options.scope.has_tasks();
  sampling.identifies_events |= !plan.own_events.empty();
  if (plan.kernel_events.empty() && machine.access != EventAccess::kNone) plan.kernel_events = {tracker()};
  if (plan.timers != Timers::kNone) order_timers(plan);
  if (options.has(OwnEvent::kAlloc) || options.has(OwnEvent::kLive))
    plan.orders.alloc_interval = options.alloc_interval;
  plan.orders.keeps_live_objects = options.has(OwnEvent::kLive);
  plan.orders.samples_locks = options.has(OwnEvent::kLock);
  plan.orders.lock_threshold_ns = options.lock_threshold_ns;
  if (plan.timers == Timers::kNone && !plan.orders.needs_jvmti()) return plan;

  plan.orders.stack_size = sampling.call_graph == CallGraph::kUnwind ? sampling.stack_size : 0;
  plan.orders.ring_size = std::bit_floor(std::clamp(sampling.ring_memory / 4, kSmallestAgentRing, kLargestAgentRing));
  return plan;
}

std::vector<perfdata::Event> recorded_events(const Plan& plan, std::vector<perfdata::Event> kernel_events,
                                             uint64_t first_id) {
  if (plan.timers == Timers::kAllTime) {
    const EventSpec clock = parse_events("cpu-clock:u").front();
    kernel_events.push_back({.attr = make_attr(clock, plan.sampling, 0, 1), .ids = {first_id++}, .name = clock.name});
    kernel_events.back().attr.sample_type |= PERF_SAMPLE_PERIOD;
  }
  // It has the kernel's time after all.
  if (plan.timers == Timers::kSystemTime) kernel_events.front().name = plan.kernel_events.front().full_name();
  std::vector<uint64_t> tracker_ids;
  if (!plan.own_events.empty() && plan.kernel_events.size() == 1 && plan.kernel_events[0].name == tracker().name) {
    tracker_ids = std::exchange(kernel_events, {}).front().ids;
  }
  for (const OwnEvent own : plan.own_events) {
    kernel_events.push_back(recorded_own_event(own, plan.sampling, kernel_events.size(), first_id++));
    if (own == OwnEvent::kWall) join_wall_to_clock(*plan.wall, kernel_events);
  }
  std::ranges::copy(tracker_ids, std::back_inserter(kernel_events.front().ids));
  return kernel_events;
}

std::optional<uint32_t> index_of(OwnEvent event, const std::vector<perfdata::Event>& events) {
  for (uint32_t index = 0; index < events.size(); ++index) {
    if (perfdata::own_event_of(events[index].attr) == event) return index;
  }
  return std::nullopt;
}

}  // namespace jitprof::recorder
