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

/// The options that name a verb's recordings.
class InputOptions {
 public:
  /// These options around `own`. They point into this object.
  /// `argument` has the name and help of the words that are no option, if they are not just more recordings.
  std::vector<Option> around(const std::vector<Option>& own, const Argument& argument = {});
  /// The same without -i, for a verb that names its recordings itself.
  std::vector<Option> without_input(const std::vector<Option>& own);

  /// For a verb that takes one word beside its options: the last that names no recording. Empty if there is none.
  std::string take_argument();
  /// For a verb whose recordings need no -i.
  void allow_bare_recordings() { std::ranges::move(std::exchange(words_, {}), std::back_inserter(inputs_)); }

  // All throw Error.

  /// As recording_paths() takes them.
  std::vector<std::string> words() const;
  std::vector<perfdata::Recording> open() const { return open(words()); }
  std::vector<perfdata::Recording> open(const std::vector<std::string>& words) const;

 private:
  std::vector<std::string> inputs_;
  std::vector<std::string> words_;
  bool force_ = false;
};

/// The options that every view of a recording has: its input, and the one set of filters.
class ViewOptions : public InputOptions {
 public:
  /// As InputOptions's, with the filters after `own`.
  std::vector<Option> around(const std::vector<Option>& own, const Argument& argument = {}) {
    return InputOptions::around(with_filters(own), argument);
  }
  std::vector<Option> without_input(const std::vector<Option>& own) {
    return InputOptions::without_input(with_filters(own));
  }

  /// Throws Error.
  profile::Filter filter() const;

 private:
  std::vector<Option> with_filters(const std::vector<Option>& own);

  bool no_idle_ = false;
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
