#include "base/text.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstdint>

namespace jitprof {
namespace {

/// The size of the UTF-8 character that `text` starts with, if that is not ASCII; 0 if it is malformed.
size_t character_size(std::string_view text) {
  constexpr std::array<uint32_t, 3> kLeastOfSize = {0x80, 0x800, 0x1'0000};
  const size_t size = std::countl_one(static_cast<uint8_t>(text[0]));
  if (size < 2 || size > 4 || size > text.size()) return 0;
  uint32_t code = text[0] & (0x7F >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeastOfSize[size - 2] || code > 0x10'FFFF || is_surrogate ? 0 : size;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    // U+0080 to U+009F, which terminals obey as they do escape sequences.
    const bool is_c1 = byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (is_c1) {
      out += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[++i]));
    } else if (byte >= 0x20 && byte < 0x7F) {
      out += text[i];
    } else if (const size_t size = character_size(text.substr(i))) {
      out += text.substr(i, size);
      i += size - 1;
    } else {
      out += fmt::format("\\x{:02x}", byte);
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
