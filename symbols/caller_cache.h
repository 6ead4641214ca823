#pragma once

// The callers of hot code repeat, and one hash of them all is far cheaper than lookups for each frame.

#include <boost/unordered/unordered_flat_map.hpp>

#include "perfdata/records.h"

namespace jitprof::symbols {

/// Of a sample's callers and its process's mappings.
struct CallersKey {
  uint64_t low;
  uint64_t high;

  bool operator==(const CallersKey&) const = default;
  friend size_t hash_value(const CallersKey& key) { return key.low; }
};

/// Nullopt if the sample's callers cannot be told from its leaf. A key with another `salt` is another key.
std::optional<CallersKey> callers_key_of(const perfdata::Sample& sample, uint32_t process_version, uint64_t salt = 0);

template <typename Known>
class CallerCache {
 public:
  /// Brings the entry into the CPU's cache. The waits for memory overlap if many of these come in a row.
  void prefetch(const CallersKey& key) const {
    if (const auto found = known_.find(key); found != known_.end()) __builtin_prefetch(&found->second + 1);
  }

  /// Valid until the next call.
  Known& operator[](const CallersKey& key) {
    if (known_.size() >= kMostEntries) known_.clear();
    return known_[key];
  }

 private:
  /// Up to some 70 MB. Stacks walked by frame pointers can differ without end.
  static constexpr size_t kMostEntries = 800'000;

  boost::unordered_flat_map<CallersKey, Known> known_;
};

}  // namespace jitprof::symbols
