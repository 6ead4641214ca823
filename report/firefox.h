#pragma once

#include <span>

#include "profile/profile.h"

namespace jitprof::report {

/// One event's samples, in any order, as JSON in the Firefox Profiler's processed format.
/// With `counts_weight`, a sample counts for its weight and not for 1.
std::string firefox_profile(const profile::Profile& profile, std::span<const profile::TimedSample> samples,
                            uint32_t event, bool counts_weight);

}  // namespace jitprof::report
