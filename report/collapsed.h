#pragma once

#include "profile/profile.h"
#include "report/stream_writer.h"

namespace jitprof::report {

struct CollapsedOptions {
  bool starts_with_thread = false;
  bool counts_weight = false;  ///< the event's unit, rather than samples
};

/// Writes one line for each distinct stack of names, "root;caller;leaf COUNT", as FlameGraph reads it.
void write_collapsed(const profile::Profile& profile, uint32_t event, const CollapsedOptions& options,
                     StreamWriter& out);

}  // namespace jitprof::report
