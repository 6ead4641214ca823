#pragma once

#include "perfdata/recording.h"
#include "profile/filter.h"
#include "profile/profile.h"

namespace jitprof::profile {

/// The one frame of the stack that stands for system time that could not be sampled.
inline constexpr std::string_view kUnsampledKernel = "[kernel: not sampled]";

struct LoadOptions {
  Filter filter;
  symbols::Lines lines = symbols::Lines::kNone;
  bool keeps_times = false;
};

/// Reads and resolves all samples. The profile has each of the recording's events, in order. Throws Error.
Profile load(const perfdata::Recording& recording, const LoadOptions& options);

}  // namespace jitprof::profile
