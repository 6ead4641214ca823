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

void FlameTimeline::spread_elapsed_time(const profile::Profile& profile) {
  // Each thread then has a cell in each bucket, and each takes 8 bytes of the page.
  constexpr uint64_t kMaxCells = 200'000;
  const auto is_wall = [&](uint32_t tally) {
    return profile.events[profile.tallies[tally].event].own == perfdata::OwnEvent::kWall;
  };
  uint64_t total = 0;
  uint64_t longest = 0;
  for (const auto& [number, cells] : buckets_) {
    for (const Cell& cell : cells) {
      if (!is_wall(cell.tally)) continue;
      total += cell.weight;
      longest = std::max(longest, cell.weight);
    }
  }
  if (total == 0) return;
  while (total / bucket_ns_ > kMaxCells ||
         buckets_.rbegin()->first - buckets_.begin()->first + longest / bucket_ns_ >= kMaxBuckets) {
    widen();
  }
  const uint64_t last = buckets_.rbegin()->first;
  const uint64_t first = buckets_.begin()->first - std::min(buckets_.begin()->first, longest / bucket_ns_);
  Bucket earlier;
  for (uint64_t number = last; number >= buckets_.begin()->first || !earlier.empty(); --number) {
    Bucket& cells = buckets_[number];
    cells.insert(cells.end(), earlier.begin(), earlier.end());
    earlier.clear();
    if (number == first) break;
    join_equal_tallies(cells);
    for (Cell& cell : cells) {
      if (cell.weight <= bucket_ns_ || !is_wall(cell.tally)) continue;
      earlier.push_back({cell.tally, 0, cell.weight - bucket_ns_});
      cell.weight = bucket_ns_;
    }
  }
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
