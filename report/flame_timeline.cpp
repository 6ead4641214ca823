#include "report/flame_timeline.h"

#include <algorithm>

namespace jitprof::report {
namespace {

void join_equal_tallies(FlameTimeline::Bucket& cells) {
  std::ranges::sort(cells, {}, &FlameTimeline::Cell::tally);
  size_t kept = 0;
  for (const FlameTimeline::Cell cell : cells) {
    if (kept > 0 && cells[kept - 1].tally == cell.tally) {
      cells[kept - 1].samples += cell.samples;
      cells[kept - 1].weight += cell.weight;
    } else {
      cells[kept++] = cell;
    }
  }
  cells.resize(kept);
}

}  // namespace

void FlameTimeline::add(const profile::TimedSample& sample) {
  Bucket& cells = buckets_[sample.time / bucket_ns_];
  if (cells.size() == cells.capacity()) {
    join_equal_tallies(cells);
    cells.reserve(cells.size() * 3 / 2 + 64);
  }
  cells.push_back({sample.tally, 1, sample.weight});
  while (buckets_.rbegin()->first - buckets_.begin()->first >= kMaxBuckets) widen();
}

void FlameTimeline::widen() {
  std::map<uint64_t, Bucket> wider;
  for (auto& [number, cells] : buckets_) {
    const Bucket narrow = std::move(cells);
    Bucket& wide = wider[number / 2];
    wide.insert(wide.end(), narrow.begin(), narrow.end());
  }
  buckets_ = std::move(wider);
  bucket_ns_ *= 2;
}

std::vector<FlameTimeline::Bucket> FlameTimeline::take_buckets() {
  std::vector<Bucket> buckets;
  for (auto& [number, cells] : buckets_) {
    join_equal_tallies(cells);
    buckets.resize(number - buckets_.begin()->first);
    buckets.push_back(std::move(cells));
  }
  buckets_.clear();
  return buckets;
}

}  // namespace jitprof::report
