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

/// Makes jit-PID.dump and its side file in `folder`, or if that is empty, in perf's layout.
/// On failure errno is set, and `folder` is the place that failed.
bool create_dump_files(Path& folder, DumpFiles& files);

/// Maps the dump as executable, which is how a recording learns of it.
bool map_marker(const Descriptor& dump);

}  // namespace jitprof::agent
