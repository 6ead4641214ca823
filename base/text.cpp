#include "base/text.h"

#include <fmt/core.h>

#include <cstdint>

namespace jitprof {

std::string printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    // U+0080 to U+009F, which terminals obey as they do escape sequences.
    const bool is_c1 = byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (is_c1) {
      out += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7F) {
      out += fmt::format("\\x{:02x}", byte);
    } else {
      out += text[i];
    }
  }
  return out;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    // find_first_of() calls memchr for each character.
    const size_t end = separators.size() == 1 ? text.find(separators[0], start) : text.find_first_of(separators, start);
    parts.push_back(text.substr(start, end - start));
    start += parts.back().size();
  }
  return parts;
}

}  // namespace jitprof
