#pragma once

#include <string>

#include "base/file.h"

namespace jitprof::inject {

/// The folder of a recording that is being written. Like OutputFile, it gets its name only on commit().
class OutputFolder {
 public:
  /// Throws Error if something is there that is not a recording's folder, since commit() would remove it.
  explicit OutputFolder(const std::string& recording);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// Absolute, and true after commit().
  const std::string& path() const { return path_; }

  // Names are relative to the folder. write() is safe to call from several threads.
  void make_folder(const std::string& name) const;
  void write(const std::string& name, Bytes content) const;
  /// Links `source`, or copies it where that fails. Throws Error if commit() would remove the source.
  void adopt(const std::string& source, const std::string& name) const;

  /// Replaces the earlier folder and the earlier recording, or neither. An empty folder is left out.
  void commit(OutputFile& recording) const;

 private:
  std::string staged(const std::string& name) const { return workspace_ + "/new/" + name; }

  std::string path_;
  std::string workspace_;
};

}  // namespace jitprof::inject
