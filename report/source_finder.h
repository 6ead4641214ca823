#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jitprof::report {

struct SourceText {
  std::string origin;  ///< a path, or ARCHIVE!/ENTRY
  std::vector<std::string> lines;

  /// Counts from 1. Empty outside the file.
  std::string_view line(uint32_t number) const {
    return number - 1 < lines.size() ? lines[number - 1] : std::string_view();
  }
};

/// Finds source files by the names in a recording, which cannot lead outside the roots.
class SourceFinder {
 public:
  /// A root is a folder, or a zip file such as a source jar; the current folder comes last. Throws Error.
  explicit SourceFinder(const std::vector<std::string>& roots);
  ~SourceFinder();

  /// Null if no root has it. A Java file, named by its package's folders, is also sought in the src.zip of the JDK
  /// that has the library `libjvm`, if that is not empty. Other files are named as their compiler was told.
  const SourceText* find(std::string_view file, bool is_java, std::string_view libjvm);

 private:
  class Root;

  std::optional<SourceText> search(std::string_view file, bool is_java, std::string_view libjvm);
  Root* sources_of_jdk(std::string_view libjvm);

  std::vector<std::unique_ptr<Root>> roots_;
  std::map<std::string, std::unique_ptr<Root>> jdks_;
  std::map<std::pair<std::string, std::string>, const SourceText*> found_;
  std::map<std::string, SourceText> by_origin_;
};

}  // namespace jitprof::report
