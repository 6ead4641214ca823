#pragma once

#include "base/file.h"

namespace jitprof::report {

/// Writes a whole gzip file. Throws Error.
void write_gzip(std::string_view content, OutputFile& out);

}  // namespace jitprof::report
