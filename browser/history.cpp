#include "browser/history.h"

#include <map>

#include "profile/totals.h"

namespace jitprof::browser {
namespace {

using profile::kNoStack;
using profile::StackId;

constexpr double kFading = 7.0 / 8;

}  // namespace

void History::add_slice(size_t most) {
  while (slices_.size() >= most) slices_.pop_front();
  for (Slice& slice : slices_) slice.factor *= kFading;
  Slice& slice = slices_.emplace_back(Slice{.frame_groups = groups_.of_stacks(), .tallies = profile_.tallies});
  slice.callers.reserve(profile_.stacks.size());
  for (const profile::Stack& stack : profile_.stacks) slice.callers.push_back(stack.caller);
  for (const profile::Event& event : profile_.events) {
    slice.wholes.push_back({event.total.samples, static_cast<double>(event.total.weight)});
  }
  std::vector<uint32_t> thread_groups;
  thread_groups.reserve(profile_.threads.size());
  for (const profile::Thread& thread : profile_.threads) thread_groups.push_back(groups_.of_thread(thread));
  for (profile::Tally& tally : slice.tallies) {
    tally.thread = thread_groups[tally.thread];
    slice.wholes[tally.event].selected_weight += static_cast<double>(tally.amount.weight);
  }
  sum_rows(slice);
}

void History::sum_rows(Slice& slice) const {
  std::map<std::pair<uint32_t, uint32_t>, std::vector<const profile::Tally*>> by_event_and_threads;
  for (const profile::Tally& tally : slice.tallies) by_event_and_threads[{tally.event, tally.thread}].push_back(&tally);
  profile::Totals totals(profile_, slice.frame_groups);
  slice.rows.resize(slice.wholes.size());
  for (const auto& [key, tallies] : by_event_and_threads) {
    for (const profile::Total& sum : totals.sum(tallies)) {
      if (!groups_.frames(sum.group).is_selected) continue;
      slice.rows[key.first].push_back({key.second, sum.group, static_cast<double>(sum.self.weight),
                                       static_cast<double>(sum.total.weight), sum.self.samples});
    }
  }
}

History::Whole History::whole(uint32_t event) const {
  Whole sum;
  for (const Slice& slice : slices_) {
    if (event >= slice.wholes.size()) continue;
    sum.samples += slice.wholes[event].samples;
    sum.weight += slice.factor * slice.wholes[event].weight;
    sum.selected_weight += slice.factor * slice.wholes[event].selected_weight;
  }
  return sum;
}

std::vector<History::Row> History::rows(uint32_t event) const {
  std::vector<Row> sums;
  boost::unordered_flat_map<uint64_t, size_t> numbers;
  for (const Slice& slice : slices_) {
    if (event >= slice.rows.size()) continue;
    for (const Row& row : slice.rows[event]) {
      const auto [entry, is_new] = numbers.try_emplace(uint64_t{row.threads} << 32 | row.frames, sums.size());
      Row& sum = is_new ? sums.emplace_back(Row{row.threads, row.frames}) : sums[entry->second];
      sum.self += slice.factor * row.self;
      sum.total += slice.factor * row.total;
      sum.samples += row.samples;
    }
  }
  return sums;
}

std::vector<History::Reach> History::reaches_of(uint32_t event, const Row& row) const {
  std::vector<Reach> reaches;
  std::vector<StackId> innermost;
  for (uint32_t number = 0; number < slices_.size(); ++number) {
    const Slice& slice = slices_[number];
    innermost.resize(slice.callers.size());
    for (StackId stack = 0; stack < innermost.size(); ++stack) {
      const StackId further = slice.callers[stack] == kNoStack ? kNoStack : innermost[slice.callers[stack]];
      innermost[stack] = slice.frame_groups[stack] == row.frames ? stack : further;
    }
    for (const profile::Tally& tally : slice.tallies) {
      if (tally.event != event || tally.thread != row.threads || innermost[tally.stack] == kNoStack) continue;
      reaches.push_back({number, innermost[tally.stack], slice.factor * static_cast<double>(tally.amount.weight)});
    }
  }
  return reaches;
}

std::vector<History::Caller> History::callers_of(std::span<const Reach> reaches) const {
  std::vector<Caller> callers;
  boost::unordered_flat_map<uint32_t, size_t> numbers;
  for (Reach reach : reaches) {
    const Slice& slice = slices_[reach.slice];
    const uint32_t own = slice.frame_groups[reach.stack];
    while (reach.stack != kNoStack && slice.frame_groups[reach.stack] == own) reach.stack = slice.callers[reach.stack];
    if (reach.stack == kNoStack) continue;
    const auto [entry, is_new] = numbers.try_emplace(slice.frame_groups[reach.stack], callers.size());
    Caller& caller = is_new ? callers.emplace_back(Caller{entry->first}) : callers[entry->second];
    caller.weight += reach.weight;
    caller.reaches.push_back(reach);
  }
  std::ranges::stable_sort(callers, std::greater(), &Caller::weight);
  return callers;
}

}  // namespace jitprof::browser
