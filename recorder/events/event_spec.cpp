#include "recorder/events/event_spec.h"

#include <ctime>

#include "unwind/x86_64_native.h"

namespace jitprof::recorder {
namespace {

/// Four samples with the largest stacks. Waking at half a ring would leave the recorder half the time to answer.
constexpr uint32_t kBurstWatermark = 256 << 10;

void set_rate(perf_event_attr& attr, const EventSpec& event, const Sampling& sampling) {
  const bool is_tracepoint = event.type == PERF_TYPE_TRACEPOINT;
  uint64_t period = is_tracepoint && sampling.is_default_rate ? 1 : sampling.period;
  if (event.period != 0 || event.frequency != 0) period = event.period;
  attr.freq = period == 0;
  attr.sample_period = period != 0 ? period : event.frequency != 0 ? event.frequency : sampling.frequency;
  // With a fixed period, this field makes the kernel take one sample for each occurrence of a software event. That
  // suits only a tracepoint with a period of 1, which may count nanoseconds by the million.
  if (attr.freq || (is_tracepoint && period == 1)) attr.sample_type |= PERF_SAMPLE_PERIOD;
}

}  // namespace

std::string EventSpec::full_name() const {
  if (!label.empty()) return label;
  const std::string modifiers =
      std::string(only_user, 'u') + std::string(only_kernel, 'k') + other_modifiers + std::string(precise_level, 'p');
  return modifiers.empty() || name.ends_with('/') ? name + modifiers : name + ":" + modifiers;
}

perf_event_attr selecting_attr(const EventSpec& event) {
  perf_event_attr attr{.type = event.type, .size = sizeof(attr), .config = event.config};
  attr.config1 = event.config1;
  attr.config2 = event.config2;
  const bool chooses_modes = event.only_user || event.only_kernel || event.has_modifier('h');
  attr.exclude_user = chooses_modes && !event.only_user;
  attr.exclude_kernel = chooses_modes && !event.only_kernel;
  attr.exclude_hv = chooses_modes && !event.has_modifier('h');
  attr.exclude_guest = !event.has_modifier('G');
  attr.exclude_host = event.has_modifier('G') && !event.has_modifier('H');
  attr.exclude_idle = event.has_modifier('I');
  attr.pinned = event.has_modifier('D') && !event.is_member;
  attr.precise_ip = event.has_modifier('P') ? kMaxPreciseLevel : event.precise_level;
  return attr;
}

bool comes_in_bursts(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_TRACEPOINT ||
         (attr.type == PERF_TYPE_SOFTWARE && attr.config > PERF_COUNT_SW_TASK_CLOCK &&
          attr.config != PERF_COUNT_SW_DUMMY);
}

perf_event_attr make_attr(const EventSpec& event, const Sampling& sampling, size_t index, size_t event_count) {
  perf_event_attr attr = selecting_attr(event);
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
  set_rate(attr, event, sampling);
  if (event.type == PERF_TYPE_TRACEPOINT) attr.sample_type |= PERF_SAMPLE_RAW;
  if (event_count > 1 || sampling.identifies_events) attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
  const CallGraph call_graph = event.omits_stacks ? CallGraph::kNone : sampling.call_graph;
  if (call_graph != CallGraph::kNone) attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
  if (call_graph == CallGraph::kUnwind) {
    attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = unwind::kSampledRegisters;
    attr.sample_stack_user = sampling.stack_size;
    attr.exclude_callchain_user = 1;
    attr.watermark = comes_in_bursts(attr);
    attr.wakeup_watermark = attr.watermark ? kBurstWatermark : 0;
  }
  attr.read_format = PERF_FORMAT_LOST;
  attr.sample_id_all = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  apply_scope(attr, event, {});
  if (index == 0) attr.mmap = attr.mmap2 = attr.build_id = attr.comm = attr.comm_exec = attr.task = 1;
  return attr;
}

void apply_scope(perf_event_attr& attr, const EventSpec& event, const Scope& scope) {
  // A member counts whenever its leader does. A thread that begins while its parent's event is being enabled keeps a
  // disabled copy and passes it on (inherit_event() reads the state before it locks), so those run from the first.
  attr.disabled = !event.is_member && scope.pids.empty();
  attr.enable_on_exec = !event.is_member && scope.is_command();
  attr.inherit = scope.is_command() || !scope.pids.empty();
}

}  // namespace jitprof::recorder
