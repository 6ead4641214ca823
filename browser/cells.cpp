#include "browser/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cwchar>

#include "base/text.h"

namespace jitprof::browser {
namespace {

bool turns_direction(wchar_t code) {
  return code == 0x61C || code == 0x200E || code == 0x200F || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

size_t width_of_character(wchar_t code) { return std::max(wcwidth(code), 0); }

/// How many characters from the start fit.
size_t fitting(std::wstring_view text, size_t width) {
  size_t count = 0;
  for (size_t used = 0; count < text.size() && (used += width_of_character(text[count])) <= width;) ++count;
  return count;
}

}  // namespace

std::wstring shown(std::string_view text) {
  const std::string safe = printable(text);
  std::wstring out;
  out.reserve(safe.size());
  for (size_t at = 0; at < safe.size();) {
    wchar_t code = static_cast<uint8_t>(safe[at]);
    size_t size = 1;
    if (std::mbstate_t state{}; code >= 0x80) size = mbrtowc(&code, &safe[at], safe.size() - at, &state);
    if (size <= MB_LEN_MAX && wcwidth(code) >= 0 && !turns_direction(code)) {
      out += code;
      at += size;
    } else {
      for (const char letter : fmt::format("\\x{:02x}", static_cast<uint8_t>(safe[at++]))) out += letter;
    }
  }
  return out;
}

std::string narrowed(const std::wstring& text) {
  std::string out(text.size() * MB_CUR_MAX, '\0');
  out.resize(wcstombs(out.data(), text.c_str(), out.size()));
  return out;
}

size_t width_of(std::wstring_view text) {
  size_t width = 0;
  for (const wchar_t code : text) width += width_of_character(code);
  return width;
}

std::wstring cells_of(std::wstring_view text, size_t first, size_t width) {
  size_t skipped = 0;
  for (; !text.empty() && (skipped < first || width_of_character(text[0]) == 0); text.remove_prefix(1)) {
    skipped += width_of_character(text[0]);
  }
  std::wstring out(std::min(std::max(skipped, first) - first, width), L' ');
  out += text.substr(0, fitting(text, width - out.size()));
  return out.append(width - width_of(out), L' ');
}

std::wstring shortened(std::wstring_view name, size_t width) {
  const size_t whole = width_of(name);
  if (whole <= width) return std::wstring(name);
  const std::wstring dots(width > 4 ? 2 : 0, L'.');
  const size_t kept = width - dots.size();
  return dots + cells_of(name, whole - kept, kept);
}

std::vector<std::wstring> wrapped(std::wstring_view text, size_t width) {
  std::vector<std::wstring> lines;
  do {
    size_t count = std::max<size_t>(fitting(text, width), 1);
    const size_t space = text.rfind(L' ', count);
    const bool breaks_at_space = count < text.size() && space != std::wstring_view::npos && space > 0;
    if (breaks_at_space) count = space;
    lines.emplace_back(text.substr(0, count));
    text.remove_prefix(std::min(count + (breaks_at_space ? 1 : 0), text.size()));
  } while (!text.empty());
  return lines;
}

void Position::settle(size_t count, size_t height) {
  height = std::max<size_t>(height, 1);
  selected = std::min(selected, std::max<size_t>(count, 1) - 1);
  top = std::min({top, selected, count - std::min(count, height)});
  if (selected - top >= height) top = selected + 1 - height;
}

}  // namespace jitprof::browser
