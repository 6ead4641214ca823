#pragma once

#include "base/text.h"
#include "cli/verb.h"

namespace jitprof::cli {

/// --source-path, for the verbs that annotate.
class SourceOptions {
 public:
  /// It points into this object.
  Option option() { return {"--source-path", &paths_, "PATH:...", "Folders and jars with source files to annotate"}; }

  std::vector<std::string> roots() const {
    std::vector<std::string> roots;
    for (const std::string& path : paths_) {
      for (const std::string_view root : split(path, ":")) roots.emplace_back(root);
    }
    return roots;
  }

 private:
  std::vector<std::string> paths_;
};

}  // namespace jitprof::cli
