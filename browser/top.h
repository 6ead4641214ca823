#pragma once

#include "recorder/record_options.h"
#include "report/source_finder.h"
#include "report/table.h"

namespace jitprof::browser {

struct TopOptions {
  recorder::RecordOptions recording;  ///< each chunk is a refresh
  report::TableOptions table;
  /// Each refresh shows only the samples since the last.
  bool zeroes = false;
};

// Both throw Error.

/// Until the user quits. Needs has_terminal().
void browse_live(const TopOptions& options, report::SourceFinder& sources);
/// Prints each event's hottest rows at each refresh, until the watched processes end.
void print_live(const TopOptions& options, size_t most_rows);

}  // namespace jitprof::browser
