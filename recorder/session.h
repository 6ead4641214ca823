#pragma once

#include "recorder/output/output.h"

namespace jitprof::recorder {

struct Outcome {
  int command_status = 0;
  Output::Totals totals;
  std::vector<std::string> notes;
};

/// Records until the command ends, the watched processes end, the duration is over or a signal asks for it.
/// Throws Error, but never while the command still runs.
Outcome record(const RecordOptions& options);

}  // namespace jitprof::recorder
