#pragma once

#include "perfdata/recording.h"

namespace jitprof::report {

struct BuildIdChoice {
  bool only_sampled = false;
  bool only_missing = false;  ///< on this machine, where the views would look for them
};

/// A line "ID PATH" for each distinct file, as `perf buildid-list` prints it. Throws Error.
std::string build_id_list(perfdata::Recordings recordings, BuildIdChoice choice);

}  // namespace jitprof::report
