#include "browser/terminal.h"

#include <poll.h>
#include <termios.h>

#include <array>
#include <atomic>
#include <clocale>
#include <cstdlib>

#include "base/descriptor.h"
#include "base/error.h"

// Last, since they define common words as macros.
#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>
#undef lines

namespace jitprof::browser {
namespace {

/// How long Escape waits for the rest of a key's sequence. ncurses would take a second.
constexpr int kEscapeDelayMs = 50;

constexpr std::array<std::pair<wint_t, Key>, 12> kFunctionKeys = {{{KEY_UP, kUp},
                                                                   {KEY_DOWN, kDown},
                                                                   {KEY_LEFT, kLeft},
                                                                   {KEY_RIGHT, kRight},
                                                                   {KEY_PPAGE, kPageUp},
                                                                   {KEY_NPAGE, kPageDown},
                                                                   {KEY_HOME, kHome},
                                                                   {KEY_END, kEnd},
                                                                   {KEY_BTAB, kBackTab},
                                                                   {KEY_BACKSPACE, kBackspace},
                                                                   {KEY_ENTER, kEnter},
                                                                   {KEY_F(1), kF1}}};

// What a signal handler needs in place of endwin(), which it may not call.
std::atomic<bool> is_taken = false;
termios original_modes;
std::string leaving_sequence;

int add_to_leaving_sequence(int byte) {
  leaving_sequence += static_cast<char>(byte);
  return byte;
}

void prepare_to_leave() {
  tcgetattr(STDIN_FILENO, &original_modes);
  // CAN ends a sequence that the signal cut short.
  leaving_sequence.assign(1, 0x18);
  tputs(tiparm(cursor_address, LINES - 1, 0), 1, add_to_leaving_sequence);
  for (const char* capability : {exit_attribute_mode, clr_eol, cursor_normal, keypad_local, exit_ca_mode}) {
    if (capability != nullptr) tputs(capability, 1, add_to_leaving_sequence);
  }
}

/// After Ctrl-Z, the terminal is as it was, and another job's.
bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDOUT_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

void leave_at_once() {
  if (!is_taken || is_in_background()) return;
  write_fully(STDOUT_FILENO, bytes_of(leaving_sequence));
  tcsetattr(STDIN_FILENO, TCSANOW, &original_modes);
}

attr_t attributes_of(const ScreenLine& line) {
  if (line.is_selected) return A_REVERSE;
  if (line.style == Style::kBar) return A_REVERSE | A_BOLD;
  return line.style == Style::kHeading ? A_BOLD : COLOR_PAIR(static_cast<int>(line.style));
}

}  // namespace

bool has_terminal() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0 || is_in_background()) return false;
  int failure = 0;
  return setupterm(nullptr, STDOUT_FILENO, &failure) == OK && cursor_address != nullptr;
}

Terminal::Terminal() : on_fatal_signal_(leave_at_once) {
  std::setlocale(LC_CTYPE, "");
  prepare_to_leave();
  // That of has_terminal(), which newterm() does not reuse.
  del_curterm(cur_term);
  is_taken = true;
  if (newterm(nullptr, stdout, stdin) == nullptr) {
    is_taken = false;
    throw Error("cannot use this terminal", "Check TERM, or give --stdio.");
  }
  cbreak();
  noecho();
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(kEscapeDelayMs);
  const char* no_color = std::getenv("NO_COLOR");
  if ((no_color == nullptr || *no_color == '\0') && start_color() == OK && use_default_colors() == OK) {
    init_pair(static_cast<short>(Style::kWarm), COLOR_GREEN, -1);
    init_pair(static_cast<short>(Style::kHot), COLOR_RED, -1);
  }
  // A new size then comes only during the wait, and ends it.
  sigset_t resize{};
  sigaddset(&resize, SIGWINCH);
  sigprocmask(SIG_BLOCK, &resize, &original_mask_);
}

// ncurses reads the modes anew after Ctrl-Z, and under `bg` it gets those of the shell's line editor.
Terminal::~Terminal() {
  endwin();
  tcsetattr(STDIN_FILENO, TCSANOW, &original_modes);
  is_taken = false;
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

Size Terminal::size() const { return {static_cast<size_t>(COLS), static_cast<size_t>(LINES)}; }

void Terminal::draw(const std::vector<ScreenLine>& lines, bool is_typing) {
  werase(stdscr);
  int row = 0;
  for (const ScreenLine& line : lines) {
    wattrset(stdscr, static_cast<int>(attributes_of(line)));
    mvwaddwstr(stdscr, row++, 0, cells_of(line.text, 0, COLS).c_str());
  }
  if (is_typing) wmove(stdscr, row - 1, std::min<int>(width_of(lines.back().text), COLS - 1));
  curs_set(is_typing ? 1 : 0);
  wrefresh(stdscr);
}

std::optional<char32_t> Terminal::typed_key() {
  wint_t code = 0;
  const int kind = wget_wch(stdscr, &code);
  if (kind == ERR) return std::nullopt;
  if (kind == OK) return code == '\b' || code == 0x7F ? char32_t{kBackspace} : static_cast<char32_t>(code);
  for (const auto& [known, key] : kFunctionKeys) {
    if (code == known) return key;
  }
  return kOther;
}

char32_t Terminal::wait_for_key(int other) {
  if (const std::optional<char32_t> key = typed_key()) return *key;
  std::array<pollfd, 2> waited = {{{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = other, .events = POLLIN}}};
  ppoll(waited.data(), waited.size(), nullptr, &original_mask_);
  if ((waited[0].revents & ~POLLIN) != 0) return kGone;
  return waited[1].revents != 0 ? char32_t{kNews} : typed_key().value_or(kOther);
}

}  // namespace jitprof::browser
