#include "recorder/plan.h"

#include <fmt/core.h>

#include <cmath>

#include "base/clock.h"

namespace jitprof::recorder {
namespace {

constexpr uint64_t kRingMemoryPerCpu = 8 << 20;
constexpr uint64_t kSmallestAgentRing = 1 << 20;
constexpr uint64_t kLargestAgentRing = 8 << 20;

bool is_plain_clock(const EventSpec& event) {
  return event.type == PERF_TYPE_SOFTWARE && !event.only_user && !event.only_kernel &&
         (event.config == PERF_COUNT_SW_CPU_CLOCK || event.config == PERF_COUNT_SW_TASK_CLOCK);
}

Timers choose_timers(const RecordOptions& options, EventAccess access) {
  const bool follows_whole_processes = options.scope.is_command() || (!options.scope.pids.empty());
  if (!follows_whole_processes || options.agent == AgentUse::kNever) return Timers::kNone;
  if (access == EventAccess::kNone && options.events.size() == 1 && is_plain_clock(options.events.front())) {
    return Timers::kAllTime;
  }
  const bool adds_system_time = access == EventAccess::kUserOnly && is_plain_clock(options.events.front()) &&
                                options.sampling.call_graph == CallGraph::kUnwind;
  return adds_system_time ? Timers::kSystemTime : Timers::kNone;
}

uint64_t ring_memory_on(const Machine& machine) {
  const uint64_t wanted = std::min<uint64_t>(Sampling().ring_memory, std::ceil(machine.cpus) * kRingMemoryPerCpu);
  if (!machine.memory_headroom) return wanted;
  if (*machine.memory_headroom < kHeadroomToStart) {
    throw Error(fmt::format("this container has only {} MB of memory left, and a recorder could get it killed",
                            *machine.memory_headroom >> 20),
                fmt::format("Leave {} MB free under its limit, or record from the host or another container.",
                            kHeadroomToStart >> 20));
  }
  return std::min(wanted, *machine.memory_headroom / 8);
}

}  // namespace

Plan make_plan(const RecordOptions& options, const Machine& machine) {
  Plan plan{
      .kernel_events = options.events, .sampling = options.sampling, .timers = choose_timers(options, machine.access)};
  Sampling& sampling = plan.sampling;
  sampling.ring_memory = ring_memory_on(machine);
  // An agent's dump could not be cut into chunks, and it cannot begin one in a JVM that is running.
  plan.orders.describes_code = !options.chunks && !options.scope.has_tasks();
  if (plan.timers == Timers::kNone) return plan;

  if (plan.timers == Timers::kAllTime) plan.kernel_events.clear();
  if (sampling.call_graph == CallGraph::kFramePointers) sampling.call_graph = CallGraph::kUnwind;
  plan.orders.stack_size = sampling.call_graph == CallGraph::kUnwind ? sampling.stack_size : 0;
  plan.orders.timer_interval_ns = sampling.period != 0 ? sampling.period : kNsPerSecond / sampling.frequency;
  plan.orders.only_system_time = plan.timers == Timers::kSystemTime;
  plan.orders.ring_size = std::bit_floor(std::clamp(sampling.ring_memory / 4, kSmallestAgentRing, kLargestAgentRing));
  return plan;
}

std::vector<perfdata::Event> recorded_events(const Plan& plan, std::vector<perfdata::Event> kernel_events,
                                             uint64_t first_id) {
  if (plan.timers == Timers::kAllTime) {
    const EventSpec clock = parse_events("cpu-clock:u").front();
    kernel_events.push_back({.attr = make_attr(clock, plan.sampling, 0, 1), .ids = {first_id}, .name = clock.name});
    kernel_events.back().attr.sample_type |= PERF_SAMPLE_PERIOD;
  }
  // It has the kernel's time after all.
  if (plan.timers == Timers::kSystemTime) kernel_events.front().name = plan.kernel_events.front().full_name();
  return kernel_events;
}

}  // namespace jitprof::recorder
