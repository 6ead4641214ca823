#pragma once

#include "base/file.h"
#include "perfdata/recording.h"

namespace jitprof::report {

/// Prints the number of records of each type, then each event's samples, as `perf report --stats` does.
void print_record_counts(perfdata::Recordings recordings, OutputFile& out);

}  // namespace jitprof::report
