#pragma once

#include <csignal>

#include "agent/mutex.h"
#include "agent/recorder_link.h"
#include "base/pod_vector.h"

namespace jitprof::agent {

/// Samples where the kernel's events may not: a CPU timer for each thread, whose handler copies the thread's registers
/// and stack to the recorder. Such a timer fires only in a thread that runs, at most once a kernel tick.
class ThreadTimers {
 public:
  explicit ThreadTimers(RecorderLink& link) : link_(link) {}

  /// Gives each thread a timer, if the recorder asks for them. Returns in how many ms to call it again, or -1.
  int cover_threads();
  /// On a new thread, which need then not wait to be found.
  void cover_this_thread();
  void stop();

 private:
  struct Timer {
    uint32_t tid;  ///< 0 in a free slot
    int id;
    uint64_t system_ns;  ///< the thread's system time that was already accounted for
  };
  static constexpr uint32_t kMaxThreads = 1 << 16;

  static void on_signal(int number, siginfo_t* details, void* context);
  uint64_t time_due(Timer& timer, int overruns) const;
  bool claim_signal();
  void add(uint32_t tid);
  void remove_all();

  RecorderLink& link_;
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  int signal_ = 0;
  /// Stays mapped, for a signal that arrives after the stop.
  Timer* timers_ = nullptr;
  uint32_t slot_count_ = 0;
  uint32_t first_free_slot_ = 0;
  uint64_t phase_ = 0;
  bool has_complained_ = false;
};

}  // namespace jitprof::agent
