#include "recorder/wall/thread_watch.h"

#include <algorithm>

#include "base/clock.h"

namespace jitprof::recorder {
namespace {

// How many looks a tick has on average. One at a thread that has not run costs about a tenth of any other.
constexpr uint64_t kActiveLooksPerTick = 8;
constexpr uint64_t kIdleLooksPerTick = 12;
constexpr uint64_t kWidestWindow = 2 * kNsPerSecond;
constexpr size_t kMostBytesAtOnce = 1 << 20;

Look::Result result_of(ThreadProbe::Finding finding) {
  using enum ThreadProbe::Finding;
  if (finding == kAsleep) return Look::Result::kAsleep;
  if (finding == kAwake) return Look::Result::kAwake;
  return finding == kDenied ? Look::Result::kDenied : Look::Result::kUnread;
}

}  // namespace

ThreadWatch::ThreadWatch(uint64_t interval_ns, bool with_kernel_stacks)
    : interval_(interval_ns), with_kernel_stacks_(with_kernel_stacks), random_(now_ns()) {}

bool ThreadWatch::add(uint32_t pid, uint32_t tid) {
  ThreadProbe probe(pid, tid);
  if (!probe.is_open()) return false;
  threads_.insert_or_assign(
      tid, Thread{.probe = std::move(probe), .window_start = tick_, .window_end = tick_, .due = tick_});
  return true;
}

void ThreadWatch::hurry() {
  next_time_ = 0;
  for (auto& [tid, thread] : threads_) {
    thread.window_start = std::min(thread.window_start, tick_);
    thread.due = thread.window_end = tick_;
  }
}

void ThreadWatch::forget_stacks() {
  for (auto& [tid, thread] : threads_) thread.asleep_with.reset();
}

Look ThreadWatch::look_at(uint32_t tid, Thread& thread) const {
  Look look{.tid = tid,
            .before_ns = (tick_ - thread.window_start) * interval_ + interval_ / 2,
            .after_ns = (thread.window_end - tick_) * interval_ + interval_ / 2};
  if (const std::optional<SchedulerTimes> times = thread.probe.times()) {
    look.times = *times;
    // A kernel that keeps no such totals has only zeros.
    const bool has_not_run = thread.asleep_with == times && times->runs != 0;
    look.result = has_not_run ? Look::Result::kStillAsleep
                              : result_of(thread.probe.read_sleep(look.times, with_kernel_stacks_, look.sleep));
    if (!has_not_run) thread.asleep_with.reset();
    if (look.result == Look::Result::kAsleep) thread.asleep_with = look.times;
  }
  look.time = now_ns();
  return look;
}

// A window's width depends only on the past, so the look in it is a fair sample whatever the thread does next.
void ThreadWatch::open_window(Thread& thread, bool has_moved) {
  thread.is_active = has_moved && thread.moved_at;
  if (has_moved) thread.moved_at = tick_;
  const uint64_t if_idle = std::min(tick_ - *thread.moved_at, threads_.size() / kIdleLooksPerTick);
  const uint64_t wanted = std::max(active_threads_ / kActiveLooksPerTick, if_idle);
  const uint64_t width = std::max<uint64_t>(std::min(wanted, kWidestWindow / interval_), 1);
  thread.window_start = thread.window_end + 1;
  thread.window_end += width;
  thread.due = thread.window_start + random_below(width);
}

bool ThreadWatch::look(std::deque<Look>& looks) {
  if (now_ns() < next_time_) return false;
  size_t bytes = 0;
  uint64_t active_threads = 0;
  for (auto& [tid, thread] : threads_) {
    if (thread.due == tick_) {
      if (bytes > kMostBytesAtOnce) return true;
      const Look& look = looks.emplace_back(look_at(tid, thread));
      bytes += look.sleep.stack.size();
      open_window(thread, look.result != Look::Result::kStillAsleep);
    }
    active_threads += thread.is_active ? 1 : 0;
  }
  active_threads_ = active_threads;
  ++tick_;
  next_time_ = (now_ns() / interval_ + 1) * interval_ + random_below(interval_);
  return false;
}

}  // namespace jitprof::recorder
