#pragma once

#include <cstdint>
#include <iterator>
#include <map>

namespace jitprof::symbols {

/// Disjoint address ranges with a value each. As with mmap, a new range replaces the parts of others that it covers.
/// What is left of a range keeps its value, so a value that depends on the range's first start must hold that itself.
template <typename Value>
class AddressMap {
 public:
  struct Range {
    uint64_t start;
    uint64_t end;  ///< exclusive
    Value value;
  };

  bool empty() const { return by_end_.empty(); }

  /// Valid until the next change. Null if no range holds the address.
  const Range* find(uint64_t address) const {
    const auto found = by_end_.upper_bound(address);
    return found != by_end_.end() && found->second.start <= address ? &found->second : nullptr;
  }

  /// Calls `visit(range)` for each range that overlaps [start, end), lowest first.
  template <typename Visitor>
  void for_each_in(uint64_t start, uint64_t end, Visitor visit) const {
    for (auto at = by_end_.upper_bound(start); at != by_end_.end() && at->second.start < end; ++at) visit(at->second);
  }

  void assign(uint64_t start, uint64_t end, Value value) {
    if (start >= end) return;
    auto at = by_end_.upper_bound(start);
    if (at != by_end_.end() && at->second.start < start) {
      by_end_.emplace_hint(at, start, Range{at->second.start, start, at->second.value});
    }
    while (at != by_end_.end() && at->second.end <= end) at = by_end_.erase(at);
    if (at != by_end_.end() && at->second.start < end) at->second.start = end;
    by_end_.emplace_hint(at, end, Range{start, end, std::move(value)});
  }

 private:
  std::map<uint64_t, Range> by_end_;
};

}  // namespace jitprof::symbols
