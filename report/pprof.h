#pragma once

#include "base/file.h"
#include "profile/profile.h"

namespace jitprof::report {

/// Writes one event as pprof's profile.proto, compressed with gzip.
void write_pprof(const profile::Profile& profile, uint32_t event, OutputFile& out);

}  // namespace jitprof::report
