#pragma once

#include "gate/method_costs.h"

namespace jitprof::gate {

/// The samples of a method, and of all places from which cost can have moved into it with no more work being done:
/// its callers' own code, the calls that it has taken over from them, and their callees that have vanished.
/// For a method that is new or is inlined differently, that is all of its callers.
Stacks surroundings_of(const MethodCosts& costs, MethodId method);

}  // namespace jitprof::gate
