#pragma once

// Text as a terminal's cells. A character takes none, one or two, as the locale says.

#include <string>
#include <vector>

namespace jitprof::browser {

enum class Style : uint8_t { kPlain, kBar, kHeading, kWarm, kHot };

struct ScreenLine {
  std::wstring text;
  Style style = Style::kPlain;
  bool is_selected = false;
};

struct Size {
  size_t width = 0;
  size_t height = 0;
};

/// As printable(), which it also does to what the locale cannot show and to what turns the direction of writing.
std::wstring shown(std::string_view text);
/// In the locale's encoding.
std::string narrowed(const std::wstring& text);

size_t width_of(std::wstring_view text);
/// Exactly `width` cells, from the cell `first`. Spaces stand for what is missing, and for half a character.
std::wstring cells_of(std::wstring_view text, size_t first, size_t width);
/// At most `width` cells. A name's end says most, so its start gives way to dots.
std::wstring shortened(std::wstring_view name, size_t width);
/// Lines of at most `width` cells, broken at spaces where there are any.
std::vector<std::wstring> wrapped(std::wstring_view text, size_t width);

/// perf's thresholds.
inline Style style_of_percent(double percent) {
  if (percent >= 5) return Style::kHot;
  return percent >= 0.5 ? Style::kWarm : Style::kPlain;
}

/// A selected line among `count`, and the first of those in sight.
struct Position {
  size_t selected = 0;
  size_t top = 0;

  /// Brings both into range, and the selected line into sight.
  void settle(size_t count, size_t height);
};

}  // namespace jitprof::browser
