#pragma once

// Recordings, reduced to what the gate judges.

#include <array>
#include <list>

#include "gate/cost.h"
#include "profile/profile.h"

namespace jitprof::gate {

/// One launch's part in one benchmark.
struct Observation {
  double cost = 0;  ///< in nanoseconds or bytes
  double work = 0;  ///< 0 with no count
  double seconds = 0;
  double samples = 0;

  double cost_per_work() const { return cost / (work != 0 ? work : 1); }
};

struct Benchmark {
  std::string name;  ///< empty if the command is one benchmark
  /// Base's launches, then head's.
  std::vector<Observation> launches;
  size_t base_count = 0;
  /// Java frames only, with no tier or line. Other time counts for the Java frame above it or, if there is none,
  /// for a root in brackets. A tally's event is the index of its launch.
  profile::Profile profile;
  Cost cost = Cost::kCpuTime;
};

struct Evidence {
  std::list<Benchmark> benchmarks;
  /// Each side's Nth launches ran next to each other.
  bool is_paired = false;
  /// Less time in one method then means more in all others, so none can be blamed.
  bool runs_by_clock = false;
  /// Why this cannot be a pass, whatever the numbers say.
  std::vector<std::string> objections;
  std::vector<std::string> notes;
};

using Recordings = std::array<std::vector<std::string>, 2>;

/// The recordings that files and folders stand for, in the order of their names. Throws Error.
std::vector<std::string> find_recordings(const std::vector<std::string>& paths);

/// Throws Error for recordings that cannot be compared.
Evidence observe(const Recordings& recordings);

}  // namespace jitprof::gate
