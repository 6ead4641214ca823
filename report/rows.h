#pragma once

// A profile as the rows of a table, apart from how they are shown.

#include "profile/filter.h"
#include "profile/totals.h"
#include "report/sort_keys.h"

namespace jitprof::report {

/// A direct caller or callee, with the samples that pass through that call.
struct Neighbour {
  std::string label;
  profile::Amount amount;
};

struct Row {
  std::vector<std::string> cells;  ///< one for each sort key
  profile::Amount self;
  profile::Amount total;
  bool is_jit_method = false;
  /// For a Java method outside the JDK: its own weight, and that of the JDK's and native code that it calls.
  uint64_t charged = 0;
  std::vector<Neighbour> callers;  ///< heaviest first
  std::vector<Neighbour> callees;
};

/// The rows of each of the profile's events, in no order. Frames that `filter` does not select get none.
std::vector<std::vector<Row>> rows_by_event(const profile::Profile& profile, const std::vector<SortKey>& keys,
                                            const profile::Filter& filter, bool with_neighbours);

}  // namespace jitprof::report
