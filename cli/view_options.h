#pragma once

#include "base/file.h"
#include "cli/verb.h"
#include "perfdata/recording.h"
#include "profile/filter.h"

namespace jitprof::cli {

struct Argument {
  std::string name;
  std::string help;
};

/// The options that every view of a recording has: its input, and the one set of filters.
class ViewOptions {
 public:
  /// The input's options, then `own`, then the filters. They point into this object.
  /// `argument` has the name and help of what take_argument() gives, if the view calls that.
  std::vector<Option> around(const std::vector<Option>& own, const Argument& argument = {});
  /// The same without -i, for a view that names its recordings itself.
  std::vector<Option> without_input(const std::vector<Option>& own);

  /// For a view that takes one word beside its options: the last that names no recording. Empty if there is none.
  std::string take_argument();

  /// All throw Error.
  std::vector<perfdata::Recording> open() const;
  /// See recording_paths().
  std::vector<perfdata::Recording> open(const std::vector<std::string>& words) const;
  profile::Filter filter() const;

 private:
  std::vector<std::string> inputs_;
  std::vector<std::string> words_;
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

/// Throws Error if `output` is one of the recordings.
void refuse_to_replace(perfdata::Recordings recordings, const std::string& output);

/// Where a view of the recording is written. Throws Error rather than replace the recording.
OutputFile output_of(perfdata::Recordings recordings, const std::string& path);

}  // namespace jitprof::cli
