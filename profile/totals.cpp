#include "profile/totals.h"

#include <algorithm>
#include <utility>

namespace jitprof::profile {

Totals::Totals(const Profile& profile, std::vector<uint32_t> groups)
    : stacks_(profile.stacks),
      groups_(std::move(groups)),
      is_outermost_(stacks_.size()),
      amounts_(stacks_.size()),
      is_touched_(stacks_.size()),
      totals_(groups_.empty() ? 0 : std::ranges::max(groups_) + 1) {
  mark_outermost(totals_.size());
}

// One walk over the tree of stacks, without recursion, since they can be thousands deep.
void Totals::mark_outermost(size_t group_count) {
  std::vector<StackId> first_callee(stacks_.size(), kNoStack);
  std::vector<StackId> next_sibling(stacks_.size());
  StackId at = kNoStack;
  for (StackId stack = stacks_.size(); stack-- > 0;) {
    const StackId caller = stacks_[stack].caller;
    next_sibling[stack] = std::exchange(caller == kNoStack ? at : first_callee[caller], stack);
  }
  std::vector<uint32_t> depth(group_count);
  while (at != kNoStack) {
    is_outermost_[at] = depth[groups_[at]]++ == 0;
    StackId next = first_callee[at];
    for (; next == kNoStack && at != kNoStack; at = stacks_[at].caller) {
      --depth[groups_[at]];
      next = next_sibling[at];
    }
    at = next;
  }
}

std::vector<Total> Totals::sum(std::span<const Tally* const> tallies) {
  // Each run of new stacks hangs from an earlier run, so from the back every stack comes before its caller.
  std::vector<StackId> touched;
  for (const Tally* tally : tallies) {
    amounts_[tally->stack] += tally->amount;
    totals_[groups_[tally->stack]].self += tally->amount;
    const size_t run = touched.size();
    for (StackId stack = tally->stack; stack != kNoStack && !is_touched_[stack]; stack = stacks_[stack].caller) {
      is_touched_[stack] = true;
      touched.push_back(stack);
    }
    std::reverse(touched.begin() + run, touched.end());
  }
  std::vector<Total> sums;
  for (; !touched.empty(); touched.pop_back()) {
    const StackId stack = touched.back();
    const Amount amount = std::exchange(amounts_[stack], {});
    is_touched_[stack] = false;
    if (stacks_[stack].caller != kNoStack) amounts_[stacks_[stack].caller] += amount;
    if (!is_outermost_[stack]) continue;
    Amount& total = totals_[groups_[stack]].total;
    if (total.weight == 0) sums.push_back({.group = groups_[stack]});
    total += amount;
  }
  for (Total& sum : sums) {
    const Total found = std::exchange(totals_[sum.group], {});
    sum.self = found.self;
    sum.total = found.total;
  }
  return sums;
}

}  // namespace jitprof::profile
