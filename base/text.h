#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitprof {

/// Spells control characters, and bytes that are not UTF-8, as \xNN, so that a name from a recording stays on its line
/// and cannot steer a terminal.
std::string printable(std::string_view text);

/// The non-empty parts between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

inline std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace jitprof
