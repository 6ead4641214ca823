#pragma once

#include <csignal>
#include <optional>

#include "browser/cells.h"
#include "browser/fatal_signals.h"

namespace jitprof::browser {

/// A character, or one of these.
enum Key : char32_t {
  kTab = '\t',
  kEnter = '\n',
  kEscape = 0x1B,
  kUp = 0x11'0000,
  kDown,
  kLeft,
  kRight,
  kPageUp,
  kPageDown,
  kHome,
  kEnd,
  kBackTab,
  kBackspace,
  kF1,
  kOther,  ///< also a new size, or the return from Ctrl-Z
  kNews,   ///< the other descriptor is readable
  kGone,   ///< the terminal has closed
};

/// Whether standard input and output are a terminal that can move its cursor, and this job has it.
bool has_terminal();

/// The whole screen. However the process ends or stops, short of SIGKILL, it leaves the terminal as it was.
class Terminal {
 public:
  /// Needs has_terminal(). Throws Error.
  Terminal();
  Terminal(const Terminal&) = delete;
  ~Terminal();

  Size size() const;
  /// From the top. The cursor shows at the end of the last line if `is_typing`.
  void draw(const std::vector<ScreenLine>& lines, bool is_typing);
  /// `other` may be -1.
  char32_t wait_for_key(int other);

 private:
  std::optional<char32_t> typed_key();

  OnFatalSignal on_fatal_signal_;
  sigset_t original_mask_{};
};

}  // namespace jitprof::browser
