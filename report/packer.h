#pragma once

#include "base/file.h"
#include "perfdata/recording.h"
#include "profile/profile.h"

namespace jitprof::report {

/// Writes a tar file with each recording and its folder, to which it adds all other files that gave names.
/// Of a separate debug file it keeps the symbols, and the DWARF only if `keeps_dwarf`.
/// Returns the recordings' profile, for its notes. Throws Error.
profile::Profile write_archive(perfdata::Recordings recordings, bool keeps_dwarf, OutputFile& out);

}  // namespace jitprof::report
