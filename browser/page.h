#pragma once

#include "browser/cells.h"

namespace jitprof::browser {

/// Text that covers the rows until it is closed.
class Page {
 public:
  /// Long lines are wrapped.
  static Page of_prose(std::string title, std::string_view text) { return {std::move(title), text, true}; }
  /// Long lines scroll sideways, and those that start with shares can be gone through, hottest first.
  static Page of_annotation(std::string title, std::string_view text);

  const std::string& title() const { return title_; }
  bool is_prose() const { return is_prose_; }
  std::vector<ScreenLine> lines(Size size);
  /// For a key that does not move the cursor by lines.
  void on_key(char32_t key);

  Position cursor;

 private:
  Page(std::string title, std::string_view text, bool is_prose);

  std::string title_;
  bool is_prose_;
  std::vector<ScreenLine> lines_;
  std::vector<size_t> hottest_first_;
  size_t first_cell_ = 0;
};

/// Returns whether `key` is one that moves a cursor. Position::settle() must follow.
bool move_cursor(Position& cursor, char32_t key, size_t height);

}  // namespace jitprof::browser
