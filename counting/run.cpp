#include "counting/run.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/file.h"
#include "counting/counters.h"
#include "recorder/process/command.h"
#include "recorder/process/proc_files.h"

namespace jitprof::counting {
namespace {

/// How often running tasks are looked for.
constexpr uint64_t kWatchInterval = 100 * kNsPerMs;

/// Undoes what the last run changed in this process, so that each command starts as the first did. After the last run
/// signals stay blocked, or a second one would cost the results.
void restore_inherited_state() {
  static const auto [mask, open_files] = [] {
    std::pair<sigset_t, rlimit> state{};
    sigprocmask(SIG_BLOCK, nullptr, &state.first);
    getrlimit(RLIMIT_NOFILE, &state.second);
    return state;
  }();
  setrlimit(RLIMIT_NOFILE, &open_files);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

bool has_ended(const recorder::Scope& scope) {
  const auto is_running = [](uint32_t task) { return recorder::TaskStatus(task).is_running(); };
  return scope.has_tasks() && std::ranges::none_of(scope.tids, is_running) &&
         std::ranges::none_of(scope.pids, is_running);
}

void wait(std::vector<pollfd>& descriptors, uint64_t until) {
  const timespec limit = to_timespec(until - std::min(until, now_ns()));
  ppoll(descriptors.data(), descriptors.size(), until == UINT64_MAX ? nullptr : &limit, nullptr);
  // A counter with no task left would end every wait at once.
  for (pollfd& descriptor : descriptors) {
    if ((descriptor.revents & POLLHUP) != 0) descriptor.fd = -1;
  }
}

}  // namespace

RunOutcome count_one_run(const RunOptions& options, const ReadingListener& listener) {
  restore_inherited_state();
  recorder::Command command(options.command, {});
  const bool has_command = !options.command.empty();
  Counters counters(options.events, options.scope, command.pid(), options.splits_command);
  std::vector<pollfd> descriptors{{.fd = command.signals().get(), .events = POLLIN}};
  counters.add_descriptors(descriptors);

  counters.start();
  const uint64_t start = now_ns();
  command.start();
  uint64_t end = options.timeout_ns ? start + *options.timeout_ns : UINT64_MAX;
  if (options.interval_count) end = std::min(end, start + *options.interval_count * options.interval_ns.value_or(0));
  uint64_t next_reading = options.interval_ns ? start + *options.interval_ns : UINT64_MAX;
  uint64_t last_reading = start;
  const auto report = [&](uint64_t time) {
    const recorder::CpuTime cpu = options.scope.is_command() ? command.cpu_time() : recorder::CpuTime();
    listener(counters.events(),
             {counters.read(), time - std::exchange(last_reading, time), cpu.user_ns, cpu.system_ns});
  };
  while (!command.ended() && (has_command || !has_ended(options.scope))) {
    wait(descriptors, std::min({end, next_reading, has_command ? UINT64_MAX : now_ns() + kWatchInterval}));
    const uint64_t now = now_ns();
    if (now >= end) break;
    counters.drain();
    if (now < next_reading) continue;
    report(now);
    while (next_reading <= now) next_reading += options.interval_ns.value_or(0);
  }
  const uint64_t now = now_ns();
  counters.stop();
  const bool is_cut_short = has_command && !command.ended();
  if (is_cut_short) kill(command.pid(), SIGTERM);
  const int status = has_command ? command.wait() : 0;
  report(now);
  return {.status = is_cut_short ? 0 : status, .was_interrupted = command.was_interrupted(), .notes = counters.notes()};
}

}  // namespace jitprof::counting
