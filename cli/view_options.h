#pragma once

#include "base/file.h"
#include "cli/verb.h"
#include "perfdata/recording.h"
#include "profile/filter.h"

namespace jitprof::cli {

/// The options that every view of a recording has: its input, and the one set of filters.
class ViewOptions {
 public:
  /// The input's options, then `own`, then the filters. They point into this object.
  std::vector<Option> around(const std::vector<Option>& own);
  /// The same without -i, for a view that names its recordings itself.
  std::vector<Option> without_input(const std::vector<Option>& own);

  /// All throw Error.
  perfdata::Recording open() const { return open(input_); }
  perfdata::Recording open(const std::string& path) const;
  profile::Filter filter() const;

 private:
  std::string input_ = "perf.data";
  bool force_ = false;
  bool no_repair_ = false;
  std::string time_;
  std::vector<std::string> events_;
  std::vector<std::string> pids_;
  std::vector<std::string> tids_;
  std::vector<std::string> thread_names_;
  std::vector<std::string> libraries_;
  std::vector<std::string> symbols_;
  std::vector<std::string> methods_;
};

/// Throws Error if `output` is the recording.
void refuse_to_replace(const std::string& recording, const std::string& output);

/// Where a view of the recording is written. Throws Error rather than replace the recording.
OutputFile output_of(const perfdata::Recording& recording, const std::string& path);

}  // namespace jitprof::cli
