#include "cli/java_event_options.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/error.h"
#include "cli/amounts.h"

namespace jitprof::cli {
namespace {

using perfdata::OwnEvent;

constexpr uint64_t kShortestAllocInterval = 1 << 10;
constexpr uint64_t kLongestAllocInterval = 1 << 30;

void require_event(bool is_on, std::string_view option, std::string_view event) {
  if (!is_on) throw Error(fmt::format("{} is an option of -e {}", option, event), fmt::format("Add -e {}.", event));
}

void check_agent_can_serve(const recorder::RecordOptions& options, std::string_view event) {
  if (options.agent == recorder::AgentUse::kNever) {
    throw Error(fmt::format("-e {} needs the agent", event), "Leave --agent never out.");
  }
  const recorder::Scope& scope = options.scope;
  if ((!scope.is_command() && scope.pids.empty()) || !scope.tids.empty() || !scope.cpus.empty()) {
    throw Error(fmt::format("-e {} samples whole JVMs, not threads, CPUs or the machine", event),
                "Give a command, or running JVMs with -p.");
  }
}

}  // namespace

std::vector<Option> JavaEventOptions::options() {
  return {
      {"--alloc-interval", &alloc_interval_, "SIZE", "With -e alloc: the mean bytes between a thread's samples (512K)"},
      {"--live", &only_live_, "", "With -e alloc: keep only the objects that are still alive at the end"},
      {"--lock-threshold", &lock_threshold_, "TIME", "With -e lock: leave out waits shorter than this, such as 100us"},
  };
}

void JavaEventOptions::apply_to(recorder::RecordOptions& options) const {
  if (only_live_ || options.has(OwnEvent::kLive)) {
    require_event(std::erase_if(options.own_events, perfdata::counts_bytes) != 0, "--live", "alloc");
    options.own_events.push_back(OwnEvent::kLive);
    if (options.chunks) {
      throw Error("live objects are known only at the end, so they fit in no chunk",
                  "Use record, with no --switch-output.");
    }
  }
  const bool samples_allocations = std::ranges::any_of(options.own_events, perfdata::counts_bytes);
  if (samples_allocations || options.has(OwnEvent::kLock)) {
    check_agent_can_serve(options, samples_allocations ? "alloc" : "lock");
  }

  const uint64_t interval = alloc_interval_.empty() ? options.alloc_interval : size_in(alloc_interval_);
  require_event(alloc_interval_.empty() || samples_allocations, "--alloc-interval", "alloc");
  if (interval < kShortestAllocInterval || interval > kLongestAllocInterval) {
    throw Error(fmt::format("--alloc-interval does not take '{}'", alloc_interval_), "Give a size from 1K to 1G.");
  }
  options.alloc_interval = interval;

  if (lock_threshold_.empty()) return;
  require_event(options.has(OwnEvent::kLock), "--lock-threshold", "lock");
  options.lock_threshold_ns =
      amount_in(lock_threshold_, {{"ns", 1}, {"us", 1000}, {"ms", kNsPerMs}, {"s", kNsPerSecond}});
  if (options.lock_threshold_ns == 0 && lock_threshold_ != "0") {
    throw Error(fmt::format("--lock-threshold does not take '{}'", lock_threshold_),
                "Give a whole number and ns, us, ms or s, such as 100us.");
  }
}

}  // namespace jitprof::cli
