#pragma once

#include "gate/yardstick.h"

namespace jitprof::gate {

/// Whether users cannot have changed this code: the JDK's, and the time that is in no Java method.
bool is_platform(const MethodCosts::Method& method);

/// Of methods whose cost has risen, the fewest and deepest that explain the rise. A slower method makes all its
/// callers slower, and one that does more makes all its callees do more.
std::vector<MethodId> blame(const MethodCosts& costs, const Yardstick& yardstick, std::vector<MethodId> risen);

}  // namespace jitprof::gate
