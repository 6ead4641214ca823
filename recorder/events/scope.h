#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace jitprof::recorder {

/// What events follow. With nothing set, that is the command and all that it starts.
struct Scope {
  std::vector<uint32_t> pids;  ///< with the threads and processes that they start
  std::vector<uint32_t> tids;
  bool all_cpus = false;
  std::vector<int> cpus;
  /// One for all events, or else one for each event in turn, where an empty name means none.
  std::vector<std::string> cgroups;

  bool has_tasks() const { return !pids.empty() || !tids.empty(); }
  /// Whether whole CPUs are watched, whichever process runs there.
  bool is_system_wide() const { return !has_tasks() && (all_cpus || !cpus.empty() || !cgroups.empty()); }
  bool is_command() const { return !has_tasks() && !is_system_wide(); }
  std::string cgroup_of(size_t event) const {
    if (cgroups.size() == 1) return cgroups.front();
    return event < cgroups.size() ? cgroups[event] : "";
  }
};

/// Reads "0,2-3". Throws Error.
std::vector<int> parse_cpu_list(std::string_view list);
std::vector<int> online_cpus();

/// `name` is relative to the hierarchy that perf events use. Throws Error.
Descriptor open_cgroup(const std::string& name);

}  // namespace jitprof::recorder
