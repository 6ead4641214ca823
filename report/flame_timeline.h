#pragma once

#include <map>

#include "profile/profile.h"

namespace jitprof::report {

/// Sums samples by tally in buckets of time, which widen as the recording grows so that there are at most kMaxBuckets.
class FlameTimeline {
 public:
  static constexpr uint64_t kMaxBuckets = 1024;

  struct Cell {
    uint32_t tally;
    uint32_t samples;
    uint64_t weight;
  };
  using Bucket = std::vector<Cell>;

  void add(const profile::TimedSample& sample);

  /// After the last add(). A sample of wall ends a stretch of its thread's time, and is spread back over it.
  void spread_elapsed_time(const profile::Profile& profile);

  uint64_t bucket_ns() const { return bucket_ns_; }
  uint64_t start_ns() const { return buckets_.empty() ? 0 : buckets_.begin()->first * bucket_ns_; }
  /// From the first sample's bucket to the last one's. Each has one cell for a tally, in the tallies' order.
  std::vector<Bucket> take_buckets();

  struct Pauses {
    /// Start and duration, on the profile's clock.
    std::vector<std::pair<uint64_t, uint64_t>> timed;
    uint64_t untimed_count = 0;
    uint64_t untimed_ns = 0;
  } pauses;

 private:
  void widen();

  uint64_t bucket_ns_ = 1'000'000;
  std::map<uint64_t, Bucket> buckets_;  ///< by time / bucket_ns_
};

}  // namespace jitprof::report
