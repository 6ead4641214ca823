#pragma once

#include "recorder/wall/thread_watch.h"

namespace jitprof::recorder {

/// Shares out one thread's time asleep among the waits that looks found it in.
///
/// The scheduler's totals tell how long it slept between two looks, so the sum is right even where the recorder's own
/// turns on a busy machine fall in step with the thread's.
class SleepAccount {
 public:
  /// For a thread that is known from its start. Any other counts from the first look.
  void start_at(uint64_t time) { seen_at_ = time; }

  struct Shares {
    /// For the latest wait that a look found. Negative if that was given time in which the thread had been woken.
    int64_t earlier_ns = 0;
    /// For the one that this look found, if it is another.
    int64_t later_ns = 0;
    uint64_t run_ns = 0;
    uint64_t runnable_ns = 0;
    uint64_t runs = 0;
  };
  Shares add(const Look& look);

  /// Whether the latest look found a wait.
  bool is_asleep() const { return is_asleep_; }
  /// The last share of a wait that the thread has left, if that cannot be put off until it sleeps again.
  int64_t close_wait();

 private:
  uint64_t seen_at_ = 0;
  SchedulerTimes times_;
  int64_t unshared_ = 0;
  /// What is left of the window in which the latest wait was last seen; 0 once that wait is closed.
  uint64_t claim_ = 0;
  /// Between two looks, since that wait.
  uint64_t widest_gap_ = 0;
  bool is_asleep_ = false;
};

}  // namespace jitprof::recorder
