#include "tests/browser/pane.h"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

namespace jitprof::test {

// Without a line editor, the shell itself changes no mode. It does repair them after a job that a signal has killed,
// so jitprof runs under a script, which notes the modes before that.
Pane::Pane(const Scratch& scratch, int width, int height) : scratch_(scratch) {
  scratch.write("run",
                "trap : INT QUIT\nulimit -c 0\nsh -c 'echo $$ >pid; exec jitprof \"$@\"' sh \"$@\"\n"
                "status=$?\nstty -g >modes\nexit $status\n");
  scratch.output_of("mkdir -p tmp");
  tmux(
      fmt::format("-f /dev/null new-session -d -x {} -y {} "
                  "'PS1=prompt: TMPDIR=$PWD/tmp bash --norc --noediting'",
                  width, height));
  wait_for("prompt:");
  original_modes_ = modes();
}

Pane::~Pane() { scratch_.run("TMUX_TMPDIR=$PWD tmux -L pane kill-server"); }

std::string Pane::tmux(const std::string& arguments) const {
  return scratch_.output_of("TMUX_TMPDIR=$PWD LC_ALL=C.UTF-8 SHELL=/bin/sh tmux -L pane " + arguments);
}

void Pane::start(const std::string& arguments, const std::string& settings) {
  type(fmt::format("clear; {} bash run {}", settings, arguments));
  press("Enter");
}

pid_t Pane::pid() const { return std::stoi(scratch_.read("pid")); }

void Pane::press(const std::string& keys) { tmux("send-keys " + keys); }

void Pane::type(const std::string& text) { tmux("send-keys -l " + quote(text)); }

void Pane::resize(int width, int height) { tmux(fmt::format("resize-window -x {} -y {}", width, height)); }

std::string Pane::wait_until(const std::function<bool(const std::string&)>& holds) {
  const uint64_t end = now_ns() + 30 * kNsPerSecond;
  for (;; usleep(10'000)) {
    std::string screen = tmux("capture-pane -p");
    if (holds(screen)) return screen;
    if (now_ns() > end) FAIL("The screen stays at:\n" << screen);
  }
}

std::string Pane::wait_for(const std::string& text) {
  INFO("waiting for: " << text);
  return wait_until([&](const std::string& screen) { return contains(screen, text); });
}

std::string Pane::wait_until_gone(const std::string& text) {
  INFO("waiting for the end of: " << text);
  return wait_until([&](const std::string& screen) { return !contains(screen, text); });
}

std::string Pane::modes() {
  return tmux(
      "display -p '#{alternate_on} #{cursor_flag} #{keypad_flag} #{keypad_cursor_flag} #{scroll_region_upper}'"
      " && stty -g -F $(TMUX_TMPDIR=$PWD tmux -L pane display -p '#{pane_tty}')");
}

int Pane::status_with_terminal_restored() {
  wait_for("prompt:");
  const std::string answer = fmt::format("status {}=", ++questions_);
  type(fmt::format("echo status {}'='$?.", questions_));
  press("Enter");
  const std::string line = line_with(wait_for(answer), answer);
  CHECK(is_as_at_first());
  if (access(scratch_.path("modes").c_str(), F_OK) == 0) CHECK(original_modes_.ends_with(scratch_.read("modes")));
  return std::stoi(line.substr(line.find(answer) + answer.size()));
}

std::string line_with(const std::string& screen, const std::string& text) {
  for (const std::string_view line : split(screen, "\n")) {
    if (contains(line, text)) return std::string(line);
  }
  return "";
}

}  // namespace jitprof::test
