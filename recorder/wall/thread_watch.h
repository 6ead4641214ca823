#pragma once

#include <deque>
#include <map>
#include <random>

#include "recorder/wall/thread_probe.h"

namespace jitprof::recorder {

/// What was seen of a thread at one moment.
struct Look {
  enum class Result : uint8_t {
    kStillAsleep,  ///< it has not run since the last look that had a stack
    kAsleep,
    kUnread,  ///< asleep, but it woke before its stack was read
    kDenied,
    kAwake,
    kGone,
  };

  uint32_t tid = 0;
  uint64_t time = 0;
  Result result = Result::kGone;
  SchedulerTimes times;
  /// The look stands for a window of time, of which so much lies before and after it.
  uint64_t before_ns = 0;
  uint64_t after_ns = 0;
  Sleep sleep;
};

/// Looks at each thread once in each of its windows, at a random point so that no rhythm of the program's can bias it.
///
/// With few threads a window is one interval. With more it widens, most for those that have slept longest, so that the
/// cost hardly grows with their number.
class ThreadWatch {
 public:
  ThreadWatch(uint64_t interval_ns, bool with_kernel_stacks);

  /// False, with errno set, if it cannot be watched.
  bool add(uint32_t pid, uint32_t tid);
  void remove(uint32_t tid) { threads_.erase(tid); }

  /// When look() has work.
  uint64_t next_time() const { return next_time_; }
  /// Has the next look() take all threads at once, with windows that end there.
  void hurry();
  /// Has each sleeping thread's stack read again.
  void forget_stacks();
  /// Adds the looks that are due. Returns whether more are, which wait so that few stacks are in memory at once.
  bool look(std::deque<Look>& looks);

 private:
  /// Times are in ticks, of which there is one in each interval.
  struct Thread {
    ThreadProbe probe;
    uint64_t window_start = 0;
    uint64_t window_end = 0;
    uint64_t due = 0;
    /// As of the latest stack that was read, unless it has run since.
    std::optional<SchedulerTimes> asleep_with;
    /// The latest look that found it changed; nullopt before the first.
    std::optional<uint64_t> moved_at;
    bool is_active = false;
  };

  Look look_at(uint32_t tid, Thread& thread) const;
  void open_window(Thread& thread, bool has_moved);
  uint64_t random_below(uint64_t limit) { return std::uniform_int_distribution<uint64_t>(0, limit - 1)(random_); }

  uint64_t interval_;
  bool with_kernel_stacks_;
  std::minstd_rand random_;
  std::map<uint32_t, Thread> threads_;
  uint64_t tick_ = 0;
  uint64_t next_time_ = 0;
  uint64_t active_threads_ = 0;
};

}  // namespace jitprof::recorder
