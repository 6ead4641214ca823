#pragma once

#include "profile/code_profile.h"
#include "report/source_finder.h"

namespace jitprof::browser {

/// What `annotate` prints for a frame of any profile. `code` has the recordings. Throws Error.
std::string annotation_in(profile::CodeProfile& code, perfdata::Recordings recordings, report::SourceFinder& sources,
                          const symbols::Frame& method, const std::string& event);

}  // namespace jitprof::browser
