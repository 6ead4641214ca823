#pragma once

#include <array>

#include "gate/statistics.h"
#include "gate/work_reader.h"

namespace jitprof::gate {

inline constexpr std::array<const char*, 2> kSideNames = {"base", "head"};

/// All commands are for /bin/sh.
struct LaunchOptions {
  std::array<std::string, 2> commands;  ///< base and head; for a service, what starts it
  uint64_t runs = 0;
  std::string folder;
  std::string event;
  uint64_t frequency = 0;
  std::string alloc_interval;  ///< for the event alloc
  double timeout_seconds = 0;  ///< for each command
  WorkPatterns patterns;
  std::string work_file;

  // A service has a load.
  std::string ready;
  std::string warm_up;
  std::string load;
};

/// Records both sides' launches in FOLDER/base/ and FOLDER/head/, in pairs and in random order within each.
/// An earlier folder of the gate's becomes FOLDER.old. Throws Error if a command fails.
void launch_all(const LaunchOptions& options);

/// Whether launches take so nearly the same time that they may be running by the clock.
/// `slack` multiplies the spread that is allowed.
bool have_equal_times(const Series& seconds, double slack = 1);

}  // namespace jitprof::gate
