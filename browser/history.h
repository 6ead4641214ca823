#pragma once

#include <deque>
#include <span>

#include "report/groups.h"

namespace jitprof::browser {

/// Samples in slices of time, each weighing 7/8 of the next, as in perf top. A recording is one slice.
/// A slice is summed once, so that a refresh costs only what is new.
class History {
 public:
  struct Row {
    uint32_t threads = 0;  ///< a group, as is the next
    uint32_t frames = 0;
    double self = 0;
    double total = 0;
    uint64_t samples = 0;  ///< its own, which do not fade
  };
  struct Whole {
    uint64_t samples = 0;
    double weight = 0;
    double selected_weight = 0;  ///< what the profile's filter let through
  };
  /// Samples, and the frame of their stack that a walk towards the root has reached.
  struct Reach {
    uint32_t slice;
    profile::StackId stack;
    double weight;
  };
  struct Caller {
    uint32_t frames = 0;
    double weight = 0;
    std::vector<Reach> reaches;
  };

  /// All three must outlive this object.
  History(const profile::Profile& profile, const std::vector<report::SortKey>& keys, const profile::Filter& filter)
      : profile_(profile), groups_(profile, keys, filter) {}

  /// Makes the samples that the profile holds now the newest slice, and keeps `most` slices.
  void add_slice(size_t most);

  const profile::Profile& profile() const { return profile_; }
  const report::Groups& groups() const { return groups_; }
  Whole whole(uint32_t event) const;
  /// In no order.
  std::vector<Row> rows(uint32_t event) const;
  /// Each sample of the row's total once, at its innermost frame in the row.
  std::vector<Reach> reaches_of(uint32_t event, const Row& row) const;
  /// Heaviest first. Calls within a group, as in direct recursion, are passed over.
  std::vector<Caller> callers_of(std::span<const Reach> reaches) const;

 private:
  struct Slice {
    double factor = 1;
    std::vector<profile::StackId> callers;  ///< by stack, as is the next
    std::vector<uint32_t> frame_groups;
    std::vector<profile::Tally> tallies;  ///< with groups for threads
    std::vector<Whole> wholes;            ///< by event, as is the next
    std::vector<std::vector<Row>> rows;
  };

  void sum_rows(Slice& slice) const;

  const profile::Profile& profile_;
  report::Groups groups_;
  std::deque<Slice> slices_;
};

}  // namespace jitprof::browser
