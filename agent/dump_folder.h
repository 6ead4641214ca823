#pragma once

#include <array>
#include <climits>

#include "jitdump/dump_files.h"

namespace jitprof::agent {

using Path = std::array<char, PATH_MAX>;

using jitdump::DumpFiles;

/// Where the agent keeps files of its own. Each generation has the same names: stock perf fails on a dump that is gone.
/// On failure, errno is set.
class DumpFolder {
 public:
  /// Makes jit-PID.dump and its side file in `folder`, or if that is empty, in perf's layout, and maps the marker.
  /// On failure `folder` is the place that failed.
  bool create(Path& folder, DumpFiles& files);

  /// Makes the files of the next generation, under names that no reader looks for.
  bool create_next(DumpFiles& next) const;
  /// Puts those in the place of `files`, on disk too.
  bool switch_to(DumpFiles& next, DumpFiles& files);
  void remove_next() const;

 private:
  bool create_in(const Path& folder, DumpFiles& files);
  bool create_under(const char* base, const char* subfolder, Path& folder, DumpFiles& files);
  bool create_pair(const char* ending, DumpFiles& files) const;

  Descriptor folder_;
  void* marker_ = nullptr;
};

}  // namespace jitprof::agent
