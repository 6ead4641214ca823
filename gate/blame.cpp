#include "gate/blame.h"

#include <algorithm>

#include "symbols/names.h"

namespace jitprof::gate {
namespace {

/// A rise is explained if less than this part of it is left, or less than half and that could be chance.
constexpr double kLittle = 0.2;
constexpr double kChance = 0.02;

Stacks without(Stacks stacks, const Stacks& removed) {
  for (size_t i = 0; i < stacks.size(); ++i) stacks[i] = stacks[i] && !removed[i];
  return stacks;
}

class Blamer {
 public:
  Blamer(const MethodCosts& costs, const Yardstick& yardstick)
      : costs_(costs), yardstick_(yardstick), blamed_(costs.methods().size()) {}

  void consider(MethodId id) {
    const double rise = yardstick_.steady_change(costs_.methods()[id].total).estimate;
    const Series rest = costs_.shares(without(costs_.through(id), costs_.through(blamed_)));
    const Difference left = yardstick_.steady_change(rest);
    if (left.estimate < kLittle * rise || (left.estimate < rise / 2 && left.lower(kChance) <= 0)) return;
    for (MethodId callee = 0; callee < blamed_.size(); ++callee) {
      if (blamed_[callee] && only_follows(callee, id, left.estimate / mean(rest.base()))) blamed_[callee] = false;
    }
    blamed_[id] = true;
  }

  const Methods& blamed() const { return blamed_; }

 private:
  /// Whether the callee rose under this caller alone, and about as steeply as the caller's other parts.
  bool only_follows(MethodId callee, MethodId caller, double callers_slope) const {
    Methods one(blamed_.size());
    one[callee] = true;
    const Series under = costs_.shares(costs_.through_both(caller, one));
    const double rise = yardstick_.steady_change(under).estimate;
    return rise > (1 - kLittle) * yardstick_.steady_change(costs_.methods()[callee].total).estimate &&
           rise < 2 * callers_slope * mean(under.base());
  }

  const MethodCosts& costs_;
  const Yardstick& yardstick_;
  Methods blamed_;
};

}  // namespace

bool is_platform(const MethodCosts::Method& method) { return !method.is_java || symbols::is_of_jdk(method.name); }

std::vector<MethodId> blame(const MethodCosts& costs, const Yardstick& yardstick, std::vector<MethodId> risen) {
  const auto rank = [&](MethodId id) {
    return std::tuple(is_platform(costs.methods()[id]), -costs.methods()[id].depth, id);
  };
  std::ranges::sort(risen, {}, rank);
  Blamer blamer(costs, yardstick);
  for (const MethodId id : risen) blamer.consider(id);
  std::erase_if(risen, [&](MethodId id) { return !blamer.blamed()[id]; });
  return risen;
}

}  // namespace jitprof::gate
