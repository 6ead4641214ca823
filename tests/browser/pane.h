#pragma once

#include <sys/types.h>

#include <functional>

#include "tests/support/shell.h"

namespace jitprof::test {

/// An interactive bash in a tmux server of its own, in a scratch folder. TMPDIR is that folder's "tmp".
class Pane {
 public:
  explicit Pane(const Scratch& scratch, int width = 100, int height = 30);
  Pane(const Pane&) = delete;
  ~Pane();

  /// Starts jitprof with these arguments, and `settings` before it.
  void start(const std::string& arguments, const std::string& settings = "");
  /// Of that jitprof.
  pid_t pid() const;
  /// As tmux names them, with spaces between.
  void press(const std::string& keys);
  void type(const std::string& text);
  void resize(int width, int height);

  /// All three return the screen, and fail the test if it takes very long.
  std::string wait_for(const std::string& text);
  std::string wait_until_gone(const std::string& text);
  std::string wait_until(const std::function<bool(const std::string&)>& holds);

  /// Whether the modes are those of the start.
  bool is_as_at_first() { return modes() == original_modes_; }
  /// Waits for the shell's prompt, checks that the terminal is as it was before start(), and gives the last status.
  int status_with_terminal_restored();

 private:
  std::string tmux(const std::string& arguments) const;
  std::string modes();

  const Scratch& scratch_;
  std::string original_modes_;
  int questions_ = 0;
};

/// The first line with that text, or none.
std::string line_with(const std::string& screen, const std::string& text);

}  // namespace jitprof::test
