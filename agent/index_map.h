#pragma once

#include <bit>
#include <cstdint>

#include "base/pod_vector.h"

namespace jitprof::agent {

/// A hash index over items that are stored elsewhere and numbered from 0. Library maps throw when memory runs out.
class IndexMap {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  bool ok() const { return ok_; }

  /// The number of the item with this hash for which `matches(number)` holds, or kAbsent.
  template <typename Matches>
  uint32_t find(uint64_t hash, Matches matches) const {
    if (slots_.empty()) return kAbsent;
    const uint32_t tag = mix(hash);
    for (size_t at = tag;; ++at) {
      const Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == kAbsent || (slot.tag == tag && matches(slot.number))) return slot.number;
    }
  }

  void insert(uint64_t hash, uint32_t number) {
    if (2 * (count_ + 1) > slots_.size() && !grow()) return;
    place({.tag = mix(hash), .number = number});
    ++count_;
  }

  /// Empties the map and sizes it for `expected` items.
  void reset(size_t expected) {
    count_ = 0;
    make_slots(std::bit_ceil(2 * expected + 2));
  }

 private:
  struct Slot {
    uint32_t tag;
    uint32_t number;
  };

  static uint32_t mix(uint64_t hash) { return (hash * 0x9E3779B97F4A7C15) >> 32; }

  bool make_slots(size_t count) {
    slots_.clear();
    Slot* slots = slots_.extend(count);
    if (slots != nullptr) std::fill_n(slots, count, Slot{.tag = 0, .number = kAbsent});
    return ok_ = ok_ && slots != nullptr;
  }

  void place(Slot slot) {
    size_t at = slot.tag;
    while (slots_[at & (slots_.size() - 1)].number != kAbsent) ++at;
    slots_[at & (slots_.size() - 1)] = slot;
  }

  bool grow() {
    PodVector<Slot> old;
    old.swap(slots_);
    if (!make_slots(std::max<size_t>(2 * old.size(), 64))) return false;
    for (const Slot& slot : old.span()) {
      if (slot.number != kAbsent) place(slot);
    }
    return true;
  }

  PodVector<Slot> slots_;
  size_t count_ = 0;
  bool ok_ = true;
};

}  // namespace jitprof::agent
