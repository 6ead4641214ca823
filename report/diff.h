#pragma once

#include <optional>
#include <unordered_set>

#include "base/file.h"
#include "perfdata/recording.h"
#include "profile/filter.h"
#include "report/comparison.h"

namespace jitprof::report {

/// Two recordings, or two sets of them, compared by method.
class Diff {
 public:
  /// Throws Error for recordings that cannot be compared.
  Diff(perfdata::Recordings before, perfdata::Recordings after, const profile::Filter& filter);

  const Comparison& comparison() const { return comparison_; }

  /// Largest change of self time first. `percent_limit` leaves out rows that changed by less than this share of the
  /// earlier side; nullopt gives a screenful. All lines but rows start with '#'.
  void print_table(std::optional<double> percent_limit, OutputFile& out) const;

 private:
  Comparison comparison_;
  /// The names that the filter wants rows for, by the address of their text.
  std::unordered_set<const char*> listed_;
};

}  // namespace jitprof::report
