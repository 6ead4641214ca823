#include "recorder/wall/wall_profiler.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "recorder/events/event_set.h"

namespace jitprof::recorder {
namespace {

using jitdump::ThreadState;

/// A long wait is written in pieces, so that views of a time range have it. With many threads they grow, so that
/// sleeping threads write at most 500 samples a second.
constexpr uint64_t kShortestPiece = 100 * kNsPerMs;
constexpr uint64_t kPiecePerThread = 2 * kNsPerMs;
/// CPU samples fall short of a thread's running time by chance too, but not by this many and a tenth.
constexpr uint64_t kMostMissedSamples = 8;
/// A stack that is kept for a late sample holds up the file's rounds, and so costs its readers memory.
constexpr uint64_t kOldestKeptStack = 4 * kNsPerSecond;
/// What /proc and the agents tell is dated back, by less than this.
constexpr uint64_t kShortestRound = 100 * kNsPerMs;

}  // namespace

WallProfiler::WallProfiler(const WallPlan& plan, const std::vector<perfdata::Event>& events, const Scope& scope,
                           StackWalker& walker, std::vector<std::string>& notes, Stage& next)
    : plan_(plan),
      event_(index_of(perfdata::OwnEvent::kWall, events).value()),
      id_(events[event_].ids.front()),
      scope_(scope),
      walker_(walker),
      notes_(notes),
      next_(next),
      kernel_stacks_(!events[event_].attr.exclude_kernel),
      watch_(plan.look_interval_ns, kernel_stacks_.are_on()) {
  raise_open_file_limit();
  if (ThreadProbe(getpid(), gettid()).times().value_or(SchedulerTimes()).runs == 0) {
    throw Error("-e wall needs the scheduler's times in /proc/PID/schedstat, which this kernel does not keep",
                "Try: sudo sysctl kernel.sched_schedstats=1");
  }
}

void WallProfiler::add_note(const std::string& note) {
  if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
}

void WallProfiler::add_thread(uint32_t pid, uint32_t tid, uint64_t birth) {
  const bool is_in_scope = !scope_.pids.empty() || scope_.tids.empty() || std::ranges::count(scope_.tids, tid) != 0;
  if (!is_in_scope || threads_.contains(tid)) return;
  if (watch_.add(pid, tid)) {
    Thread& thread = threads_[tid] = {.pid = pid, .tid = tid, .seen_at = birth};
    thread.account.start_at(birth);
  } else if (errno == EMFILE) {
    add_note("Some threads have no waits, since wall needs an open file for each. Raise the limit with: ulimit -n");
  }
}

// The scheduler's totals are gone with the thread. What it did not run since the last look goes to the wait there.
void WallProfiler::end_thread(uint32_t tid, uint64_t ended_at, uint64_t time) {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return;
  Thread& thread = found->second;
  if (thread.account.is_asleep()) {
    thread.wait_ns +=
        static_cast<int64_t>(ended_at - std::min(ended_at, thread.seen_at + thread.sampled_since_look_ns));
  }
  write_remainder(thread, time);
  threads_.erase(found);
  watch_.remove(tid);
}

void WallProfiler::follow_threads(Bytes record) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_COMM) {
    const perfdata::Comm comm = perfdata::decode_comm(record).value();
    add_thread(comm.pid, comm.tid, 0);
  } else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
    const perfdata::Task task = perfdata::decode_task(record).value();
    type == PERF_RECORD_EXIT ? end_thread(task.tid, task.time, task.time)
                             : add_thread(task.pid, task.tid, task.synthesized ? 0 : task.time);
  }
}

void WallProfiler::write(const Thread& thread, uint64_t time, ThreadState state, perfdata::Words frames,
                         uint64_t weight) {
  if (weight != 0) write(thread, time, walker_.marker(thread.pid, time, frame_of(state)), frames, weight);
}

void WallProfiler::write(const Thread& thread, uint64_t time, uint64_t state, perfdata::Words frames, uint64_t weight) {
  chain_.assign({PERF_CONTEXT_USER, state});
  for (const uint64_t entry : frames) chain_.push_back(entry);
  next_.on_sample(event_, {.misc = PERF_RECORD_MISC_USER,
                           .ip = state,
                           .pid = thread.pid,
                           .tid = thread.tid,
                           .time = time,
                           .id = id_,
                           .period = weight,
                           .callchain = perfdata::Words(chain_)});
}

void WallProfiler::on_sample(uint32_t event, const perfdata::Sample& sample) {
  if (event != event_) next_.on_sample(event, sample);
  if (event != (plan_.has_own_clock ? event_ : 0)) return;
  const auto found = threads_.find(sample.tid);
  Thread unwatched{.pid = sample.pid, .tid = sample.tid};
  Thread& thread = found != threads_.end() ? found->second : unwatched;
  thread.sampled_ns += sample.period;
  thread.sampled_since_look_ns += sample.period;
  write(thread, sample.time, ThreadState::kRunning, sample.callchain, sample.period);
  thread.run.clear();
  for (const uint64_t entry : sample.callchain) thread.run.push_back(entry);
  thread.ran_at = sample.time;
  if (thread.runnable == 0) thread.runnable = walker_.marker(thread.pid, sample.time, frame_of(ThreadState::kRunnable));
}

void WallProfiler::write_wait(Thread& thread) {
  if (thread.wait.empty() || thread.wait_ns <= 0) return;
  write(thread, thread.waited_at, thread.state, perfdata::Words(thread.wait), std::exchange(thread.wait_ns, 0));
}

void WallProfiler::write_remainder(Thread& thread, uint64_t time) {
  thread.wait_ns += thread.account.close_wait();
  write_wait(thread);
  const uint64_t run = std::exchange(thread.run_ns, 0);
  const uint64_t unsampled = run - std::min(run, std::exchange(thread.sampled_ns, 0));
  const bool lacks_samples = unsampled > kMostMissedSamples * plan_.sample_interval_ns + run / 10;
  const uint64_t runnable = std::exchange(thread.woken_ns, 0) + std::exchange(thread.preempted_ns, 0);
  const bool lacks_runnable = runnable >= kMostMissedSamples * plan_.sample_interval_ns;
  if (!has_file_ || (!lacks_samples && !lacks_runnable)) return;
  const std::array<uint64_t, 2> root{PERF_CONTEXT_USER,
                                     walker_.marker(thread.pid, time, "[incomplete: no CPU sample]")};
  if (lacks_samples) write(thread, time, ThreadState::kRunning, perfdata::Words(root), unsampled);
  write(thread, time, ThreadState::kRunnable, perfdata::Words(root), runnable);
}

void WallProfiler::begin_wait(const Look& look, Thread& thread) {
  thread.runnable = walker_.marker(thread.pid, look.time, frame_of(ThreadState::kRunnable));
  if (look.result == Look::Result::kAsleep) {
    kernel_stacks_.append(look.sleep.kernel_stack, thread.wait);
    const ThreadState state = walker_.walk_sleep(thread.pid, thread.tid, look.time, look.sleep, thread.wait);
    thread.state = walker_.marker(thread.pid, look.time, frame_of(state));
    return;
  }
  const bool is_denied = look.result == Look::Result::kDenied;
  const ThreadState state = is_denied ? ThreadState::kSleeping : state_in_system_call(look.sleep.system_call);
  thread.state = walker_.marker(thread.pid, look.time, frame_of(state));
  thread.wait = {PERF_CONTEXT_USER,
                 walker_.marker(thread.pid, look.time,
                                is_denied ? "[incomplete: wait may not be read]" : "[incomplete: wait too short]")};
  if (!is_denied) return;
  add_note(
      fmt::format("The waits of process {} have no stacks, since this user may not trace it. Run jitprof as root, or "
                  "allow it with: sudo sysctl kernel.yama.ptrace_scope=0",
                  thread.pid));
}

// The scheduler tells of time in the run queue only as a sum, when it is over. The first run after a wait followed a
// wake-up, and so did runs too short to be preempted. The others are taken to follow a preemption.
void WallProfiler::add_runnable(Thread& thread, const SleepAccount::Shares& shares, bool was_asleep) {
  constexpr uint64_t kShortRun = 100'000;
  const uint64_t runs = std::max<uint64_t>(shares.runs, 1);
  const uint64_t woken = was_asleep ? shares.runnable_ns / (shares.run_ns < runs * kShortRun ? 1 : runs) : 0;
  thread.woken_ns += woken;
  thread.preempted_ns += shares.runnable_ns - woken;
  const auto write_if_due = [&](uint64_t time, const std::vector<uint64_t>& frames, uint64_t& unwritten) {
    if (frames.empty() || unwritten < std::min(plan_.sample_interval_ns, kNsPerMs)) return;
    write(thread, time, thread.runnable, perfdata::Words(frames), std::exchange(unwritten, 0));
  };
  write_if_due(thread.waited_at, thread.wait, thread.woken_ns);
  write_if_due(thread.ran_at, thread.run, thread.preempted_ns);
}

void WallProfiler::on_look(const Look& look, Thread& thread) {
  const bool was_asleep = thread.account.is_asleep();
  const SleepAccount::Shares shares = thread.account.add(look);
  thread.run_ns += shares.run_ns;
  add_runnable(thread, shares, was_asleep);
  if (look.result != Look::Result::kAwake || look.time > thread.ran_at + kOldestKeptStack) thread.run.clear();
  thread.wait_ns += shares.earlier_ns;
  thread.sampled_since_look_ns = 0;
  thread.seen_at = look.time;
  if (look.result == Look::Result::kAwake) {
    if (thread.wait.empty() || look.time < thread.waited_at + kOldestKeptStack) return;
    thread.wait_ns += thread.account.close_wait();
    write_wait(thread);
    return thread.wait.clear();
  }
  if (look.result != Look::Result::kStillAsleep) {
    // What an earlier wait cannot take, as in a new file, stays for this one.
    write_wait(thread);
    thread.wait.clear();
    if (has_file_) begin_wait(look, thread);
    thread.wait_ns += shares.later_ns;
  }
  thread.waited_at = look.time;
  if (std::cmp_greater(thread.wait_ns, std::max(kShortestPiece, threads_.size() * kPiecePerThread))) write_wait(thread);
}

std::optional<uint64_t> WallProfiler::front_time() {
  return looks_.empty() ? std::nullopt : std::optional(looks_.front().time);
}

void WallProfiler::deliver_front(Stage&) {
  const Look& look = looks_.front();
  if (const auto found = threads_.find(look.tid); found != threads_.end()) {
    // Nothing tells when it ended, so its wait lasts to the end of the previous window.
    look.result == Look::Result::kGone ? end_thread(look.tid, look.time - look.before_ns, look.time)
                                       : on_look(look, found->second);
  }
  looks_.pop_front();
}

bool WallProfiler::ends_round() {
  if (now_ns() < round_ended_at_ + kShortestRound) return false;
  const bool holds_older = std::ranges::any_of(threads_, [&](const auto& entry) {
    const Thread& thread = entry.second;
    return (!thread.wait.empty() && thread.waited_at < round_ended_at_) ||
           (!thread.run.empty() && thread.ran_at < round_ended_at_);
  });
  if (!holds_older) round_ended_at_ = now_ns();
  return !holds_older;
}

void WallProfiler::flush() {
  for (auto& [tid, thread] : threads_) write_remainder(thread, now_ns());
}

void WallProfiler::restart(bool has_file) {
  has_file_ = has_file;
  watch_.forget_stacks();
  for (auto& [tid, thread] : threads_) {
    thread.wait.clear();
    thread.run.clear();
    thread.wait_ns = 0;
    thread.runnable = thread.run_ns = thread.sampled_ns = 0;
  }
}

}  // namespace jitprof::recorder
