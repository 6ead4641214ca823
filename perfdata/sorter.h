#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace jitprof::perfdata {

/// Orders items by their member `time`, when they come in rounds, as from reading each CPU's ring in turn.
///
/// Guarantee: if no item is older than any item pushed two or more rounds before it, items leave in time order, and
/// in push order among equal times. An item that breaks that rule is not lost; it leaves with the next batch.
/// All items of a round are ready once the round after it has ended.
template <typename Item>
class Sorter {
 public:
  void push(Item item) {
    if (sorted_ == items_.size() && (items_.size() == ready_ || items_.back().time <= item.time)) ++sorted_;
    newest_ = std::max<uint64_t>(newest_, item.time);
    items_.push_back(std::move(item));
  }

  void end_round() { release_until(std::exchange(newest_of_last_round_, newest_)); }
  /// No more items will come.
  void finish() { release_until(UINT64_MAX); }

  /// The next item whose place is certain, or null. It lasts until another member is called.
  Item* pop() { return popped_ < ready_ ? &items_[popped_++] : nullptr; }
  /// What pop() will give next. They last until a member other than these two is called.
  std::span<const Item> ready() const { return std::span(items_).subspan(popped_, ready_ - popped_); }

 private:
  void release_until(uint64_t time) {
    const auto older = [](const Item& left, const Item& right) { return left.time < right.time; };
    std::stable_sort(items_.begin() + sorted_, items_.end(), older);
    std::inplace_merge(items_.begin() + ready_, items_.begin() + sorted_, items_.end(), older);
    items_.erase(items_.begin(), items_.begin() + popped_);
    const auto waiting = items_.begin() + (ready_ - popped_);
    ready_ = std::partition_point(waiting, items_.end(), [&](const Item& item) { return item.time <= time; }) -
             items_.begin();
    popped_ = 0;
    sorted_ = items_.size();
  }

  std::vector<Item> items_;
  size_t popped_ = 0;
  size_t ready_ = 0;
  size_t sorted_ = 0;  ///< items from ready_ up to here are in order, so an ordered stream is never sorted
  uint64_t newest_ = 0;
  uint64_t newest_of_last_round_ = 0;
};

}  // namespace jitprof::perfdata
