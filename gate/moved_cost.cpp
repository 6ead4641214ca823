#include "gate/moved_cost.h"

#include <cmath>
#include <utility>

namespace jitprof::gate {
namespace {

using profile::StackId;

/// Under this part of its share on the other side, a method counts as absent.
constexpr double kTrace = 0.1;
constexpr double kOtherInlining = 0.3;

bool is_new(const MethodCosts::Method& method) {
  return mean(method.total.base()) < kTrace * mean(method.total.head());
}
bool has_vanished(const MethodCosts::Method& method) {
  return mean(method.total.head()) < kTrace * mean(method.total.base());
}

/// Through callers that are new themselves, as when a whole class was renamed. `has_root` says that some path has none.
Methods lasting_callers(const MethodCosts& costs, MethodId method, bool& has_root) {
  Methods reached(costs.methods().size());
  Methods callers(reached.size());
  reached[method] = true;
  for (bool grew = true; std::exchange(grew, false);) {
    costs.for_each_call([&](StackId, MethodId callee, MethodId caller) {
      if (!reached[callee]) return;
      has_root |= caller == kNoMethod && is_new(costs.methods()[callee]);
      if (caller == kNoMethod || reached[caller] || callers[caller]) return;
      (is_new(costs.methods()[caller]) ? reached : callers)[caller] = true;
      grew |= reached[caller];
    });
  }
  return callers;
}

}  // namespace

Stacks surroundings_of(const MethodCosts& costs, MethodId method) {
  const MethodCosts::Method& own = costs.methods()[method];
  bool has_root = false;
  Methods callers = lasting_callers(costs, method, has_root);
  Stacks stacks = costs.through(method);
  if (has_root) {
    costs.for_each_call(
        [&](StackId stack, MethodId callee, MethodId) { stacks[stack] = costs.methods()[callee].is_java; });
    return stacks;
  }
  if (is_new(own) || std::abs(own.inlined[0] - own.inlined[1]) > kOtherInlining) {
    callers[method] = true;
    return costs.through(callers);
  }

  Methods sources(callers.size());
  for (MethodId id = 0; id < sources.size(); ++id) sources[id] = has_vanished(costs.methods()[id]);
  costs.for_each_call([&](StackId, MethodId callee, MethodId caller) {
    if (caller == method) sources[callee] = true;
  });
  costs.for_each_call([&](StackId stack, MethodId callee, MethodId caller) {
    if (caller != kNoMethod && callers[caller] && sources[callee]) stacks[stack] = true;
  });
  stacks = costs.with_callees(std::move(stacks));
  costs.for_each_call([&](StackId stack, MethodId callee, MethodId) {
    if (callers[callee]) stacks[stack] = true;
  });
  return stacks;
}

}  // namespace jitprof::gate
