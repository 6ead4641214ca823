#pragma once

#include "browser/subject.h"
#include "report/table.h"

namespace jitprof::browser {

/// Takes the terminal until the user quits. Needs has_terminal(). Throws Error.
void browse(Subject& subject, const report::TableOptions& table);

}  // namespace jitprof::browser
