#include "recorder/event_spec.h"

#include <fmt/core.h>

#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/attr.h"
#include "unwind/x86_64_native.h"

namespace jitprof::recorder {
namespace {

constexpr uint8_t kMaxPreciseLevel = 3;

EventSpec parse_event(std::string_view text) {
  const size_t colon = text.find(':');
  EventSpec event{.name = std::string(text.substr(0, colon))};
  const std::optional<perf_event_attr> known = perfdata::attr_from_name(event.name);
  if (!known) {
    throw Error(fmt::format("there is no event '{}'", event.name),
                "Choose a hardware or software event, such as cycles, instructions, cpu-clock or page-faults.");
  }
  event.type = known->type;
  event.config = known->config;
  for (const char modifier : colon == std::string_view::npos ? "" : text.substr(colon + 1)) {
    if (modifier == 'u') {
      event.only_user = true;
    } else if (modifier == 'k') {
      event.only_kernel = true;
    } else if (modifier != 'p' || ++event.precise_level > kMaxPreciseLevel) {
      throw Error(fmt::format("the event '{}' has a bad modifier '{}'", text, modifier),
                  "Use u for user code, k for the kernel, and p to ppp for less skid.");
    }
  }
  return event;
}

}  // namespace

std::string EventSpec::full_name() const {
  const std::string modifiers =
      std::string(only_user, 'u') + std::string(only_kernel, 'k') + std::string(precise_level, 'p');
  return modifiers.empty() ? name : name + ":" + modifiers;
}

std::vector<std::string> split_event_list(std::string_view list) {
  std::vector<std::string> items(1);
  bool in_group = false;
  bool in_terms = false;
  for (const char letter : list) {
    if (letter == '{' || letter == '}') in_group = letter == '{';
    if (letter == '/') in_terms = !in_terms;
    if (letter == ',' && !in_group && !in_terms) {
      items.emplace_back();
    } else if (letter != ' ') {
      items.back() += letter;
    }
  }
  std::erase(items, "");
  return items;
}

std::vector<EventSpec> parse_events(std::string_view list) {
  std::vector<EventSpec> events;
  for (const std::string& text : split_event_list(list)) events.push_back(parse_event(text));
  if (events.empty()) throw Error("-e names no event", "Give one, as in: -e cpu-clock");
  return events;
}

perf_event_attr make_attr(const EventSpec& event, const Sampling& sampling, size_t index, size_t event_count) {
  perf_event_attr attr{.type = event.type, .size = sizeof(attr), .config = event.config};
  attr.exclude_kernel = event.only_user && !event.only_kernel;
  attr.exclude_user = event.only_kernel && !event.only_user;
  attr.exclude_hv = event.only_user || event.only_kernel;
  attr.precise_ip = event.precise_level;
  attr.exclude_guest = 1;

  attr.freq = sampling.period == 0;
  attr.sample_period = sampling.period == 0 ? sampling.frequency : sampling.period;
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
  // With a fixed period, this field would make the kernel sample every occurrence of a software event.
  if (attr.freq) attr.sample_type |= PERF_SAMPLE_PERIOD;
  if (event_count > 1 || sampling.identifies_events) attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
  if (sampling.call_graph != CallGraph::kNone) attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
  if (sampling.call_graph == CallGraph::kUnwind) {
    attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = unwind::kSampledRegisters;
    attr.sample_stack_user = sampling.stack_size;
    attr.exclude_callchain_user = 1;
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
  // A member counts whenever its leader does.
  attr.disabled = !event.is_member;
  attr.enable_on_exec = !event.is_member && scope.is_command();
  attr.inherit = scope.is_command() || !scope.pids.empty();
}

}  // namespace jitprof::recorder
