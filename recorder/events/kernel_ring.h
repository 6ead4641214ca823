#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <vector>

#include "base/descriptor.h"

namespace jitprof::recorder {

/// One CPU's ring buffer. Records are read in place.
class KernelRing {
 public:
  /// `size` is a power of two. Nullopt, with errno set, if that much memory may not be locked.
  static std::optional<KernelRing> map(const Descriptor& event, size_t size);

  KernelRing(KernelRing&& other) noexcept;
  KernelRing& operator=(KernelRing&&) = delete;
  ~KernelRing();

  /// Empty if there is no record now. Valid until pop().
  Bytes front();
  void pop();

  /// The share of the ring that was read since the last call.
  double take_fill();

 private:
  KernelRing(perf_event_mmap_page* control, size_t size) : control_(control), size_(size) {}

  perf_event_mmap_page* control_;
  size_t size_;
  uint64_t counted_until_ = 0;
  Bytes front_;
  std::vector<uint8_t> joined_;  ///< for a record that wraps around
};

}  // namespace jitprof::recorder
