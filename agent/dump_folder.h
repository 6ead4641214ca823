#pragma once

#include <array>
#include <climits>

#include "base/descriptor.h"

namespace jitprof::agent {

using Path = std::array<char, PATH_MAX>;

struct DumpFiles {
  Descriptor dump;
  Descriptor side;
};

/// Makes jit-PID.dump and its side file in `folder`, or if that is empty, in perf's layout, and maps the marker.
/// On failure errno is set, and `folder` is the place that failed.
bool create_dump_files(Path& folder, DumpFiles& files);

}  // namespace jitprof::agent
