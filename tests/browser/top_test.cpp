#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "browser/outline.h"
#include "browser/recent_chunks.h"
#include "tests/browser/pane.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

using browser::RecentChunks;

/// A JVM with no agent that spins until this object ends.
class Spinner {
 public:
  explicit Spinner(const Scratch& scratch)
      : pid(std::stoi(scratch.output_of(newest_jdk().java() + R"(Spin 150000 >/dev/null 2>&1 &
          until grep -qs 'C2 Compiler' /proc/$!/task/*/comm; do sleep 0.02; done; echo $!)"))) {}
  Spinner(const Spinner&) = delete;
  ~Spinner() { end(); }

  void end() {
    if (pid != 0) kill(std::exchange(pid, 0), SIGTERM);
  }

  pid_t pid;
};

bool is_tidy(const Scratch& scratch) { return std::filesystem::is_empty(scratch.path("tmp")); }

pid_t recorder_of(const Scratch& scratch, const Pane& pane) {
  return std::stoi(scratch.output_of(fmt::format("pgrep -P {}", pane.pid())));
}

TEST_CASE("top names a running JVM, with callers and code, and outlasts it") {
  SKIP_UNLESS(has_program("tmux"), "tmux is not installed");
  const Scratch scratch;
  Spinner jvm(scratch);
  Pane pane(scratch, 120, 50);
  // Not under start()'s script, which Ctrl-Z stops first, so that the shell would speak before the screen is left.
  pane.type(fmt::format("jitprof top -p {} -F 499 -d 0.5 --source-path {}\n", jvm.pid, source_path("tests/java")));
  pane.wait_until([](const std::string& screen) {
    return contains(line_with(screen, "%"), "[JIT]") && contains(line_with(screen, "%"), "Spin.work");
  });
  pane.press("Enter");
  pane.wait_for("%  Spin.main");

  pane.press("C-z");
  CHECK(pane.status_with_terminal_restored() == 128 + SIGTSTP);
  pane.type("clear; fg\n");
  pane.wait_for("%  Spin.main");

  pane.press("a");
  pane.wait_for("6364136223846793005L");
  pane.wait_for("code of Spin.");
  pane.press("q f");
  pane.wait_for(", frozen");
  jvm.end();
  pane.wait_for(", ended");
  pane.press("a");
  pane.wait_for("6364136223846793005L");
  pane.press("q q");
  CHECK(pane.status_with_terminal_restored() == 0);
  CHECK(is_tidy(scratch));
}

TEST_CASE("top leaves nothing behind, however it ends") {
  SKIP_UNLESS(has_program("tmux"), "tmux is not installed");
  const Scratch scratch;
  const Spinner jvm(scratch);
  Pane pane(scratch);
  const auto start = [&] {
    pane.start(fmt::format("top -p {} -d 0.5", jvm.pid));
    pane.wait_for("Samples: ");
    REQUIRE(!is_tidy(scratch));
    return recorder_of(scratch, pane);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGSEGV}) {
    CAPTURE(number);
    const pid_t recorder = start();
    number == SIGINT ? pane.press("C-c") : static_cast<void>(kill(pane.pid(), number));
    CHECK(pane.status_with_terminal_restored() == 128 + number);
    CHECK(is_tidy(scratch));
    CHECK(kill(recorder, 0) != 0);
  }

  kill(start(), SIGKILL);
  pane.wait_for("jitprof: the process that records for top was killed");
  CHECK(pane.status_with_terminal_restored() == 1);
  CHECK(is_tidy(scratch));

  start();
  kill(pane.pid(), SIGKILL);
  pane.wait_until([&](const std::string&) { return is_tidy(scratch); });
}

TEST_CASE("top prints tables into a pipe, and loads no agent over the whole machine") {
  const Scratch scratch;
  const std::string alone = "unshare --pid --fork --mount-proc ";
  SKIP_UNLESS(scratch.run(alone + "jitprof record -a -o trial --duration 0.01").status == 0,
              "this user may not sample all CPUs from a pid namespace");
  scratch.write("inside", newest_jdk().java() + R"(Spin 150000 &
      TMPDIR=$PWD/tmp jitprof top -d 0.5 -s pid,sym | grep -m 1 -E "^ +[0-9.]+% +[0-9.]+% +$!:java +Spin.work$"
      echo agents: $(grep -c libprofjvmti /proc/$!/maps) )");
  const std::string out = scratch.output_of("mkdir tmp; " + alone + "bash inside");
  CHECK(contains(out, "Spin.work\nagents: 0\n"));
  CHECK(is_tidy(scratch));
}

TEST_CASE("top refuses what it cannot do") {
  const Scratch scratch;
  CHECK(contains(scratch.run("jitprof top -p $$ -d 0").err, "cannot refresh every 0 seconds"));
  CHECK(contains(scratch.run("jitprof top -p $$ -e alloc --agent never").err, "needs the agent"));
  CHECK(contains(scratch.run("TMPDIR=gone jitprof top -p $$").err, "Set TMPDIR"));
}

TEST_CASE("old chunks fade, and then go with their names and files") {
  const std::vector<report::SortKey> keys = {report::SortKey::kMethod};
  const Scratch scratch;
  RecentChunks chunks(keys);
  size_t count = 0;
  // Each chunk has one sample, in a method of its own.
  const auto add_chunk = [&] {
    FakeJvm jvm;
    jvm.compile(20, 0, jvm.method(fmt::format("m{}", count)));
    jvm.recording.sample(100 + count, FakeJvm::kPid, {FakeJvm::in(0)});
    const std::string path = scratch.path(fmt::format("chunks/{}", count++));
    std::filesystem::create_directories(scratch.path("chunks"));
    std::filesystem::rename(jvm.write(), path);
    std::filesystem::rename(jvm.scratch.path("perf.data.jit"), path + ".jit");
    chunks.add(path, RecentChunks::kMostChunks);
  };
  const browser::Choices choices{.table = {.keys = keys}};
  add_chunk();
  add_chunk();
  browser::Outline outline = outline_of(chunks.history(), choices);
  REQUIRE(outline.entries.size() == 2);
  CHECK(cell_of(chunks.history(), choices, outline.entries[0].row, 0) == "app.Main.m1");
  CHECK(outline.percent(outline.entries[1].row.self) == doctest::Approx(100.0 * 7 / 15));

  chunks.add(scratch.write("chunks/damaged", "no recording"), RecentChunks::kMostChunks);
  CHECK(contains(chunks.notes(), "left out"));
  CHECK(outline_of(chunks.history(), choices).entries.size() == 2);

  while (count + 1 < RecentChunks::kChunksUntilRenewal) add_chunk();
  const uint64_t newest = outline_of(chunks.history(), choices).entries[0].id;
  add_chunk();
  outline = outline_of(chunks.history(), choices);
  REQUIRE(outline.entries.size() == RecentChunks::kMostChunks);
  CHECK(outline.entries[1].id == newest);
  CHECK(chunks.history().profile().frames.size() < 2 * RecentChunks::kMostChunks);
  CHECK(std::stoul(scratch.output_of("ls chunks | wc -l")) == 2 * RecentChunks::kMostChunks);
}

}  // namespace
}  // namespace jitprof::test
