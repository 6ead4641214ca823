#pragma once

#include "base/file.h"
#include "perfdata/recording.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "report/script_fields.h"

namespace jitprof::report {

struct ScriptOptions {
  FieldChoice fields;
  bool shows_stacks = true;
  bool shows_inlined = true;
  bool shows_nanoseconds = false;
};

/// Prints each sample as perf script does, while it reads them. Returns their profile, for its notes,
/// which lasts until the program ends. Throws Error.
const profile::Profile& print_script(perfdata::Recordings recordings, const profile::Filter& filter,
                                     const ScriptOptions& options, OutputFile& out);

}  // namespace jitprof::report
