#pragma once

#include "perfdata/recording.h"
#include "report/flame_timeline.h"

namespace jitprof::report {

/// Gives the timeline the GC pauses of the JVMs that the profile has samples of. Throws Error.
void add_pauses(perfdata::Recordings recordings, const profile::Profile& profile, FlameTimeline& timeline);

}  // namespace jitprof::report
