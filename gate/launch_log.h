#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jitprof::gate {

/// A part of a launch that counts. Times are on the recording's clock.
struct Window {
  std::string benchmark;  ///< empty unless the launch ran several; windows of one name add up
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint64_t cpu_ns = 0;  ///< user plus system
  double work = 0;      ///< 0 if the command gave no count
};

/// What the gate knows of a launch beyond its recording. It lies in F.jit/launch.json.
struct LaunchLog {
  /// As in jitdump::Summary.
  uint64_t event_id = 0;
  /// The launch of the other side that has the same number ran right before or after this one.
  uint64_t pair = 0;
  std::vector<Window> windows;
  /// With no count and near-equal run times, one of these is set by a launch that was held back.
  bool does_fixed_work = false;
  bool runs_by_clock = false;
};

void write_launch_log(const std::string& recording, const LaunchLog& log);

/// Nullopt for a recording that the gate did not make. Throws Error if it is damaged.
std::optional<LaunchLog> read_launch_log(const std::string& recording);

}  // namespace jitprof::gate
