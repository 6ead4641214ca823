#pragma once

// A dump and its side file: their names, and the open pair. Needs no C++ runtime.

#include <array>
#include <cstdio>

#include "base/descriptor.h"

namespace jitprof::jitdump {

inline constexpr std::string_view kNamePrefix = "jit-";
inline constexpr std::string_view kDumpSuffix = ".dump";
inline constexpr std::string_view kSideSuffix = ".side";

using FileName = std::array<char, 32>;

/// "jit-PID", one of the suffixes above, and `ending`.
inline FileName file_name(uint32_t pid, std::string_view suffix, const char* ending = "") {
  FileName name{};
  std::snprintf(name.data(), name.size(), "%.*s%u%.*s%s", static_cast<int>(kNamePrefix.size()), kNamePrefix.data(), pid,
                static_cast<int>(suffix.size()), suffix.data(), ending);
  return name;
}

struct DumpFiles {
  Descriptor dump;
  Descriptor side;
};

}  // namespace jitprof::jitdump
