#pragma once

#include <future>
#include <vector>

#include "base/file.h"

namespace jitprof::recorder {

/// The file F and the folder F.jit/ of a new recording. An earlier pair stays untouched until claim().
class OutputPlace {
 public:
  /// Throws Error if no recording could be made there.
  explicit OutputPlace(const std::string& path);

  /// Renames the earlier pair to F.old and F.old.jit/, and puts the new one in its place.
  void claim(std::vector<std::string>& notes);

  const Descriptor& file() const { return file_.descriptor(); }
  const std::string& path() const { return file_.path(); }
  /// Absolute, since perf opens dumps by their stored paths.
  const std::string& jit_folder() const { return jit_folder_; }

 private:
  void return_folder_to_its_recording(std::vector<std::string>& notes);

  OutputFile file_;
  std::string jit_folder_;
  std::future<void> removal_;
};

}  // namespace jitprof::recorder
