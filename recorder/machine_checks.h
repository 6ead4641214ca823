#pragma once

#include <string>
#include <vector>

namespace jitprof::recorder {

struct MachineCheck {
  std::string topic;
  std::string finding;
  bool is_limit = false;
  /// The command that lifts the limit, if there is one.
  std::string remedy;
};

/// What this machine lets this user record. It changes nothing, and touches no other process.
std::vector<MachineCheck> check_machine();

}  // namespace jitprof::recorder
