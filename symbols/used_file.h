#pragma once

#include <string>

#include "base/bytes.h"

namespace jitprof::symbols {

class ElfFile;

/// A file that gave a recording some of its names.
struct UsedFile {
  std::string recorded_path;
  /// Where in the recording's folder a copy would be read before any other; relative to that folder.
  std::string name_in_folder;
  Bytes content;
  const ElfFile* debug_file = nullptr;  ///< a copy of it belongs at name_in_folder + kDebugSuffix
};

inline constexpr std::string_view kDebugSuffix = ".debug";

}  // namespace jitprof::symbols
