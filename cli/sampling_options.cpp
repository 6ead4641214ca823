#include "cli/sampling_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/own_events.h"
#include "recorder/events/event_opener.h"

namespace jitprof::cli {
namespace {

/// Not a round number, so that samples do not keep step with the program's own timers.
constexpr uint64_t kCommandFrequency = 999;
/// For what runs long, and serves users meanwhile.
constexpr uint64_t kServiceFrequency = 99;

void choose_call_graph(const std::string& mode, recorder::Sampling& sampling) {
  constexpr uint64_t kMinStackSize = 2048;
  const std::string name = mode.substr(0, mode.find(','));
  const uint64_t size = name == mode ? recorder::kMaxStackSize : std::strtoull(&mode[name.size() + 1], nullptr, 10);
  if (mode == "fp" || mode == "none") {
    sampling.call_graph = mode == "fp" ? recorder::CallGraph::kFramePointers : recorder::CallGraph::kNone;
  } else if (name == "dwarf" && !kHostHasUnwinder) {
    throw Error(
        "--call-graph dwarf needs jitprof's unwinder, which knows only x86-64",
        "Leave it out to follow frame pointers. A JVM that is already running needs -XX:+PreserveFramePointer.");
  } else if (name == "dwarf" && size >= kMinStackSize && size <= recorder::kMaxStackSize) {
    sampling.stack_size = align_up(size, 8);
  } else {
    throw Error(fmt::format("there is no call graph mode '{}'", mode),
                fmt::format("Give dwarf, fp, none, or dwarf,BYTES with {} to {} bytes.", kMinStackSize,
                            recorder::kMaxStackSize));
  }
}

void choose_events(const std::vector<std::string>& lists, recorder::RecordOptions& options) {
  for (const std::string& list : lists) {
    std::string kernel_list;
    const std::vector<std::string> names = recorder::split_event_list(list);
    for (const std::string& name : names) {
      const auto* own = std::ranges::find(perfdata::kOwnEventNames, name);
      if (own == perfdata::kOwnEventNames.end()) {
        kernel_list += "," + name;
      } else if (const auto event = static_cast<perfdata::OwnEvent>(own - perfdata::kOwnEventNames.begin());
                 !options.has(event)) {
        options.own_events.push_back(event);
      }
    }
    if (kernel_list.empty() && !names.empty()) continue;
    std::ranges::move(recorder::parse_events(kernel_list.erase(0, 1)), std::back_inserter(options.events));
  }
  if (options.own_events.empty()) {
    if (options.events.empty()) options.events.push_back(recorder::default_event());
  } else if (options.sampling.call_graph != recorder::CallGraph::kUnwind) {
    throw Error(fmt::format("-e {} needs unwound stacks", name_of(options.own_events.front())),
                kHostHasUnwinder ? "Leave --call-graph out." : "It works only on x86-64.");
  }
}

}  // namespace

std::vector<Option> SamplingOptions::options() {
  std::vector<Option> options = {
      {"-e,--event", &events_, "EVENT", "What to sample; by default cycles, or cpu-clock without counters"},
      {"-F,--freq", &frequency_, "HZ",
       "Samples per second of a busy thread; by default 999, or 99 for running processes and chunks"},
      {"-c,--count", &period_, "N", "Sample every Nth event instead"},
      {"-g", &stacks_, "", "Record stacks, which is the default"},
      {"--call-graph", &call_graph_, "MODE",
       "dwarf[,BYTES] unwinds a copy of the stack; fp follows frame pointers; none"},
      {"--agent",
       &agent_,
       "WHEN",
       "Whether to load the agent; auto spares a running JVM any warning that it can",
       {"auto", "always", "never"}},
  };
  std::ranges::move(java_events_.options(), std::back_inserter(options));
  return options;
}

recorder::Sampling SamplingOptions::sampling_of(uint64_t default_frequency) const {
  if (frequency_ && period_) throw Error("-F and -c both set the rate", "Give only one of them.");
  if (frequency_ == 0U || period_ == 0U) throw Error("a rate of 0 takes no samples", "Give 1 or more.");
  const uint64_t limit = recorder::max_frequency();
  if (frequency_ > limit) {
    throw Error(
        fmt::format("-F {} is above kernel.perf_event_max_sample_rate, which is {}", *frequency_, limit),
        fmt::format("Lower -F, or allow it with: sudo sysctl kernel.perf_event_max_sample_rate={}", *frequency_));
  }
  recorder::Sampling sampling{.frequency = frequency_.value_or(std::min(default_frequency, limit)),
                              .period = period_.value_or(0),
                              .is_default_rate = !frequency_ && !period_};
  choose_call_graph(call_graph_, sampling);
  return sampling;
}

void SamplingOptions::apply(recorder::RecordOptions& options) const {
  options.sampling = sampling_of(options.scope.is_command() && !options.chunks ? kCommandFrequency : kServiceFrequency);
  if (agent_ != "auto") {
    options.agent = agent_ == "always" ? recorder::AgentUse::kAlways : recorder::AgentUse::kNever;
  }
  choose_events(events_, options);
  java_events_.apply_to(options);
}

}  // namespace jitprof::cli
