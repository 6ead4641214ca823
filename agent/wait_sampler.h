#pragma once

#include <algorithm>
#include <atomic>

#include "agent/java_samples.h"
#include "base/clock.h"

namespace jitprof::agent {

/// Chooses among waits, so that about a thousand a second are kept however many there are. A wait's chance is its
/// length over an interval, which follows the recent past only and so leaves the weights unbiased.
/// Threads may race in here: any interval gives right weights.
class WaitSampler {
 public:
  /// The time that the wait stands for if it is chosen, else 0.
  uint64_t weigh(uint64_t wait_ns, uint64_t now) {
    uint64_t interval = interval_.load(std::memory_order_relaxed);
    const auto age = static_cast<int64_t>(now - window_start_.load(std::memory_order_relaxed));
    if (const int64_t halvings = age / (2 * kWindow); halvings > 0) {
      begin_window(interval >>= std::min<int64_t>(halvings, 63), now);
    }
    if (wait_ns >= interval) return wait_ns;
    return wait_ns != 0 && wins_draw(now, static_cast<double>(interval) / static_cast<double>(wait_ns)) ? interval : 0;
  }

  /// A chosen wait was kept.
  void count(uint64_t weight, uint64_t now) {
    if (kept_.fetch_add(1, std::memory_order_relaxed) < kSamplesPerWindow) return;
    const bool is_early = static_cast<int64_t>(now - window_start_.load(std::memory_order_relaxed)) < kWindow;
    // From no interval at all, doubling would take long to get anywhere.
    const uint64_t interval = interval_.load(std::memory_order_relaxed);
    begin_window(is_early ? std::max(2 * interval, std::min(weight, kNsPerMs)) : interval, now);
  }

 private:
  static constexpr int64_t kWindow = 100 * kNsPerMs;
  static constexpr uint32_t kSamplesPerWindow = 128;

  void begin_window(uint64_t interval, uint64_t now) {
    window_start_.store(now, std::memory_order_relaxed);
    kept_.store(0, std::memory_order_relaxed);
    interval_.store(interval, std::memory_order_relaxed);
  }

  std::atomic<uint64_t> interval_ = 0;
  std::atomic<uint64_t> window_start_ = 0;
  std::atomic<uint32_t> kept_ = 0;
};

}  // namespace jitprof::agent
