#pragma once

#include <deque>

#include "profile/profile.h"
#include "report/stream_writer.h"

namespace jitprof::report {

/// Writes one event's samples, which may come in any order, as JSON in the Firefox Profiler's processed format.
/// With `counts_weight`, a sample counts for its weight and not for 1.
void write_firefox(const profile::Profile& profile, const std::deque<profile::TimedSample>& samples, uint32_t event,
                   bool counts_weight, StreamWriter& out);

}  // namespace jitprof::report
