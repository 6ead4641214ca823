#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

namespace jitprof {

/// A line on the terminal that appears once work has taken half a second, and is erased when this object ends.
/// Nothing is shown if standard error is no terminal, if standard output is a pipe, or in a background job.
class Progress {
 public:
  /// An empty label shows nothing.
  Progress(std::string label, uint64_t total);

  /// Cheap enough for each record. Any thread may call it.
  void reach(uint64_t done) { done_.store(done, std::memory_order_relaxed); }

 private:
  void draw_until(const std::stop_token& stop) const;

  std::string label_;
  uint64_t total_;
  std::atomic<uint64_t> done_ = 0;
  std::jthread drawer_;  ///< a thread, because one step, such as reading a library's DWARF, can take seconds
};

}  // namespace jitprof
