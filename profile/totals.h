#pragma once

#include <span>

#include "profile/profile.h"

namespace jitprof::profile {

struct Total {
  uint32_t group = 0;
  Amount self;
  Amount total;  ///< with all that it called; a sample counts once however often the group is on its stack
};

/// Sums samples by groups of frames, such as methods, libraries or calls.
class Totals {
 public:
  /// `groups` has the group of each stack's leaf. Groups are numbered from 0 without large gaps.
  Totals(const Profile& profile, std::vector<uint32_t> groups);

  /// The groups that these tallies touch. Takes time in proportion to their stacks, not to the profile's.
  std::vector<Total> sum(std::span<const Tally* const> tallies);

 private:
  void mark_outermost(size_t group_count);

  const std::vector<Stack>& stacks_;
  std::vector<uint32_t> groups_;
  std::vector<bool> is_outermost_;  ///< by stack: no caller is in the same group

  // Empty or zero between calls of sum().
  std::vector<Amount> amounts_;  ///< by stack
  std::vector<bool> is_touched_;
  std::vector<Total> totals_;  ///< by group
};

}  // namespace jitprof::profile
