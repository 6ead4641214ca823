#pragma once

#include "perfdata/recording.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "report/source_finder.h"
#include "report/table.h"

namespace jitprof::browser {

/// Browses `profile`, which is what `filter` let through of the recordings. Needs has_terminal(). Throws Error.
void browse_recordings(perfdata::Recordings recordings, const profile::Profile& profile, const profile::Filter& filter,
                       const report::TableOptions& table, report::SourceFinder& sources);

}  // namespace jitprof::browser
