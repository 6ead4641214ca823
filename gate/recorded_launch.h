#pragma once

#include "gate/launch_log.h"
#include "profile/profile.h"

namespace jitprof::gate {

/// A recording with what lies beside it.
struct RecordedLaunch {
  /// Throws Error.
  explicit RecordedLaunch(const std::string& recording_path);

  std::string path;
  /// Native code is named by its library only.
  profile::Profile profile;
  std::vector<profile::TimedSample> samples;
  /// For a recording that the gate did not make, one window over all of it.
  LaunchLog log;
  /// System time has no samples.
  bool kernel_refused = false;
  bool failed = false;
  bool has_unrecorded_work = false;

  // What must be equal between launches, and what should be.
  std::string source;
  std::string jvms;
  std::string machine;
};

}  // namespace jitprof::gate
