#include <fmt/core.h>

#include <csignal>

#include "base/text.h"
#include "tests/browser/pane.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

constexpr uint32_t kPid = FakeJvm::kPid;

/// `walk` has `hash` inlined, calls itself, and is called by `main` and by `load`. The event "faults" is all in `load`.
struct Program : FakeJvm {
  explicit Program(std::string_view odd_name = "odd") {
    const uint32_t faults = recording.add_event("faults");
    compile(20, 0, method("main"));
    compile(20, 1, method("load"));
    compile(20, 2, method("walk"), 4, method("hash"));
    compile(20, 3, method(odd_name));
    for (int i = 0; i < 4; ++i) sample({in_second_half(2), in(2), in(0)});
    for (int i = 0; i < 2; ++i) sample({in_second_half(2), in(1), in(0)});
    for (int i = 0; i < 3; ++i) sample({in(2), in(0)});
    sample({in(3), in(0)});
    recording.sample(++time, kPid, {in(1), in(0)}, faults);
    write();
  }

  void sample(const std::vector<uint64_t>& stack) { recording.sample(++time, kPid, stack); }

  uint64_t time = 100;
};

/// The lines with a share, with single spaces.
std::string rows_of(const std::string& screen) {
  std::string rows;
  for (const std::string_view line : split(screen, "\n")) {
    if (!contains(line, "%") || contains(line, "Named")) continue;
    for (const std::string_view word : split(line, " ")) rows += fmt::format("{} ", word);
    rows.back() = '\n';
  }
  return rows;
}

void wait_for_rows(Pane& pane, const std::string& rows) {
  INFO(rows);
  pane.wait_until([&](const std::string& screen) { return rows_of(screen) == rows; });
}

TEST_CASE("the browser has report's rows, and their callers") {
  SKIP_UNLESS(has_program("tmux"), "tmux is not installed");
  Program program;
  Pane pane(program.scratch);
  pane.start("report");
  const std::string rest =
      "+ 30.00% 90.00% [JIT] app.Main.walk\n+ 10.00% 10.00% [JIT] app.Main.odd\n"
      "+ 0.00% 100.00% [JIT] app.Main.main\n+ 0.00% 20.00% [JIT] app.Main.load\n";
  const std::string closed = "+ 60.00% 60.00% [JIT] app.Main.hash\n" + rest;
  const std::string open = "- 60.00% 60.00% [JIT] app.Main.hash\n";
  wait_for_rows(pane, closed);
  pane.wait_for("Samples: 10 of event 'cpu-clock' (1 of 2)");
  pane.wait_for("Named: 100.00% of 11 samples");
  pane.press("Enter");
  wait_for_rows(pane, open + "+ 60.00% app.Main.walk\n" + rest);
  pane.press("Down Right");
  wait_for_rows(pane, open + "- 60.00% app.Main.walk\n40.00% app.Main.main\n+ 20.00% app.Main.load\n" + rest);
  pane.press("C");
  wait_for_rows(pane, closed);
  pane.press("e");
  wait_for_rows(pane, open +
                          "- 60.00% app.Main.walk\n40.00% app.Main.main\n- 20.00% app.Main.load\n"
                          "20.00% app.Main.main\n" +
                          rest);
  pane.press("Down Down Left Left Left Left");
  wait_for_rows(pane, closed);

  pane.press("/ M a i n . L x BSpace Enter");
  wait_for_rows(pane, "+ 0.00% 20.00% [JIT] app.Main.load\n");
  pane.press("Escape");
  wait_for_rows(pane, closed);
  pane.press("k");
  pane.wait_for("No row matches");
  pane.press("k Tab");
  wait_for_rows(pane, "+ 100.00% 100.00% [JIT] app.Main.load\n+ 0.00% 100.00% [JIT] app.Main.main\n");
  pane.press("BTab o");
  CHECK(rows_of(pane.wait_for("Total     Self")).starts_with("+ 100.00% 0.00% [JIT] app.Main.main\n"));

  pane.press("?");
  pane.wait_for("Annotate the method");
  pane.press("q o a");
  pane.wait_for("app.Main.hash has 60.00% of all samples");
  pane.wait_for("C2 code of app.Main.walk");
  pane.press("q q");
  CHECK(pane.status_with_terminal_restored() == 0);

  pane.start("report -s comm,compiled --no-children -n");
  wait_for_rows(pane, "+ 90.00% 9 java app.Main.walk\n+ 10.00% 1 java app.Main.odd\n");
}

TEST_CASE("names stay text on the screen, in any size and locale") {
  SKIP_UNLESS(has_program("tmux"), "tmux is not installed");
  Program program("a\x1b[2J\n\u202e\u754c\u9762\u754c\u9762z");
  Pane pane(program.scratch);
  pane.start("report -s sym,dso", "LC_ALL=C.UTF-8");
  const std::string name = "app.Main.a\\x1b[2J\\x0a\\xe2\\x80\\xae\u754c\u9762\u754c\u9762z";
  const std::string screen = pane.wait_for(name);
  // Each wide character takes three bytes and two cells.
  CHECK(line_with(screen, name).find("[JIT]") == line_with(screen, "Main.hash").find("[JIT]") + 4);
  pane.resize(19, 9);
  pane.wait_for("+  10.00%  .. \u754c\u9762z\n");
  pane.resize(1, 1);
  pane.press("/ z Enter Enter a q ? End q");
  pane.resize(120, 40);
  pane.wait_for("-  10.00%   10.00%  " + name);
  pane.press("q");
  CHECK(pane.status_with_terminal_restored() == 0);

  pane.start("report", "LC_ALL=C");
  pane.wait_for("\\xe7\\x95\\x8c\\xe9\\x9d\\xa2z");
}

TEST_CASE("report prints where it cannot or should not browse") {
  SKIP_UNLESS(has_program("tmux"), "tmux is not installed");
  Program program;
  Pane pane(program.scratch);
  for (const char* command : {"jitprof report --stdio", "jitprof report | cat", "TERM=dumb jitprof report",
                              "TERM=unheard-of jitprof report", "jitprof report -i - <perf.data --stats"}) {
    pane.type(fmt::format("clear; {}; echo end$?", command));
    pane.press("Enter");
    CHECK(contains(pane.wait_for("end0"), contains(command, "--stats") ? "SAMPLE events" : "# Samples: 10"));
    pane.type("clear\n");
    pane.wait_until_gone("end0");
  }
}

TEST_CASE("the browser restores the terminal on any exit") {
  SKIP_UNLESS(has_program("tmux"), "tmux is not installed");
  Program program;
  Pane pane(program.scratch);
  for (const int number : {SIGTERM, SIGHUP, SIGSEGV, SIGABRT, SIGBUS}) {
    CAPTURE(number);
    pane.start("report");
    pane.wait_for("?: help");
    CHECK(!pane.is_as_at_first());
    kill(pane.pid(), number);
    CHECK(pane.status_with_terminal_restored() == 128 + number);
  }
  pane.start("report");
  pane.wait_for("?: help");
  pane.press("C-c");
  CHECK(pane.status_with_terminal_restored() == 128 + SIGINT);

  pane.type("clear; jitprof report\n");
  pane.wait_for("?: help");
  pane.press("C-z");
  CHECK(pane.status_with_terminal_restored() == 128 + SIGTSTP);
  pane.resize(80, 20);
  pane.type("clear; fg\n");
  pane.wait_until([](const std::string& screen) {
    return std::ranges::count(screen.substr(0, screen.find("?: help")), '\n') == 19;
  });
  pane.press("Tab");
  pane.wait_for("event 'faults'");
  pane.press("q");
  CHECK(pane.status_with_terminal_restored() == 0);
}

}  // namespace
}  // namespace jitprof::test
