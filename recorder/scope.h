#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitprof::recorder {

/// What events follow. With nothing set, that is the command and all that it starts.
struct Scope {
  std::vector<uint32_t> pids;  ///< with the threads and processes that they start
  std::vector<uint32_t> tids;
  bool all_cpus = false;
  std::vector<int> cpus;
  std::vector<std::string> cgroups;

  bool has_tasks() const { return !pids.empty() || !tids.empty(); }
  /// Whether whole CPUs are watched, whichever process runs there.
  bool is_system_wide() const { return !has_tasks() && (all_cpus || !cpus.empty() || !cgroups.empty()); }
  bool is_command() const { return !has_tasks() && !is_system_wide(); }
};

}  // namespace jitprof::recorder
