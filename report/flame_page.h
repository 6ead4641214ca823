#pragma once

#include "base/file.h"
#include "profile/quality.h"
#include "report/comparison.h"
#include "report/flame_timeline.h"

namespace jitprof::report {

/// Writes the page in report/page/, then the profile as page/profile.js reads it.
void write_flame_page(const profile::Profile& profile, const profile::Quality& quality, FlameTimeline timeline,
                      std::string_view title, OutputFile& out);

/// The same page in its comparing mode.
void write_flame_page(const Comparison& comparison, OutputFile& out);

}  // namespace jitprof::report
