#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace jitprof::recorder {

/// The scheduler's totals for a thread. They are exact while it sleeps, and lag while it runs or waits for a CPU.
struct SchedulerTimes {
  uint64_t run_ns = 0;
  uint64_t runnable_ns = 0;
  uint64_t runs = 0;

  bool operator==(const SchedulerTimes&) const = default;
};

/// Where a thread sleeps.
struct Sleep {
  /// A read stops sooner, at the next stack's guard page. Before JDK 13, a socket's read alone has a frame of 64 KB.
  static constexpr size_t kMostStackBytes = 256 << 10;

  /// Negative outside a system call, as in a page fault.
  int64_t system_call = -1;
  uint64_t sp = 0;
  uint64_t pc = 0;
  std::vector<uint8_t> stack;
  /// The text of /proc/TID/stack; empty unless we may read it.
  std::string kernel_stack;
};

/// Reads one thread from outside. It never wakes, stops or signals it.
class ThreadProbe {
 public:
  /// Sets errno if the result is not open.
  ThreadProbe(uint32_t pid, uint32_t tid);

  bool is_open() const { return static_cast<bool>(times_); }
  /// Nullopt once the thread has ended, even if its id is used again.
  std::optional<SchedulerTimes> times() const;

  enum class Finding : uint8_t {
    kAsleep,
    kAwake,
    kWokeMeanwhile,  ///< `sleep` has only its system call
    kDenied,
  };
  /// `times` is what times() has just given, and is brought up to date.
  Finding read_sleep(SchedulerTimes& times, bool with_kernel_stack, Sleep& sleep) const;

 private:
  Descriptor open_file(const char* name) const;

  uint32_t pid_;
  uint32_t tid_;
  Descriptor times_;
};

}  // namespace jitprof::recorder
