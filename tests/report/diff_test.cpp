#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

/// A recording of these methods. At the usual period, `main` calls them.
struct Run : FakeJvm {
  explicit Run(const std::map<std::string, int>& samples, uint64_t period = RecordingBuilder::kPeriod) {
    compile(20, 0, method("main"));
    int slot = 0;
    for (const auto& [name, count] : samples) {
      // The method "?" is in no dump.
      if (++slot; name != "?") compile(20, slot, method(name));
      for (int i = 0; i < count; ++i) {
        time += period;
        if (period == RecordingBuilder::kPeriod) {
          recording.sample(time, kPid, {in(slot), in(0)});
        } else {
          recording.sample({.ip = in(slot), .pid = kPid, .tid = kPid, .time = time, .period = period});
        }
      }
    }
  }

  uint64_t time = 0;
};

/// The rows, with single spaces.
std::string rows_of(const std::string& table) {
  std::string rows;
  for (const std::string_view line : split(table, "\n")) {
    if (line.starts_with('#')) continue;
    for (const std::string_view word : split(line, " ")) rows += fmt::format("{} ", word);
    rows.back() = '\n';
  }
  return rows;
}

TEST_CASE("diff names its sides, and lists methods by the size of their change") {
  Run before({{"same", 50}, {"slow", 10}, {"gone", 40}, {"rare", 3}});
  Run after({{"same", 50}, {"slow", 70}, {"new\x1b", 30}});
  after.write();
  const Scratch& scratch = after.scratch;
  scratch.output_of(fmt::format("cp {0} perf.data.old && cp -r {0}.jit perf.data.old.jit", before.write()));

  const std::string table = scratch.output_of("jitprof diff");
  CHECK(
      table.starts_with("# Before: perf.data.old, 103 samples of 'cpu-clock', 103.0 ms\n"
                        "# After:  perf.data, 150 samples of 'cpu-clock', 150.0 ms\n"
                        "# Change: after minus before, +47.0 ms (+45.6%)\n"
                        "# One pair of runs is no verdict"));
  CHECK(rows_of(table) ==
        "10.0 70.0 +60.0 10.0 70.0 +60.0 app.Main.slow\n"
        "40.0 0.0 -40.0 40.0 0.0 -40.0 app.Main.gone (removed)\n"
        "0.0 30.0 +30.0 0.0 30.0 +30.0 app.Main.new\\x1b (added)\n"
        "3.0 0.0 -3.0 3.0 0.0 -3.0 app.Main.rare\n"
        "0.0 0.0 0.0 103.0 150.0 +47.0 app.Main.main\n"
        "50.0 50.0 0.0 50.0 50.0 0.0 app.Main.same\n");
  CHECK(scratch.output_of("jitprof diff perf.data") == table);
  CHECK(contains(scratch.output_of("jitprof diff perf.data perf.data.old"), "app.Main.gone  (added)"));
  CHECK(rows_of(scratch.output_of("jitprof diff -S '*.slow'")) == "10.0 70.0 +60.0 10.0 70.0 +60.0 app.Main.slow\n");
  CHECK(contains(scratch.output_of("jitprof diff --percent-limit 10"), "# 2 more rows are left out"));
  CHECK(scratch.output_of("jitprof diff --flame -").ends_with("</script>\n"));
  for (const char* path : {"perf.data", "./perf.data.old"}) {
    CHECK(contains(scratch.run(fmt::format("jitprof diff --flame {}", path)).err, "is the recording itself"));
  }
}

TEST_CASE("diff calls no method removed that the other side could have missed") {
  Run before({{"kept", 400}, {"part", 30}});
  const std::string command = "jitprof diff " + before.write() + " ";
  const auto is_removed = [&](Run after) {
    return contains(after.scratch.output_of(command + after.write()), "app.Main.part  (removed)");
  };
  CHECK(is_removed(Run({{"kept", 400}})));
  CHECK_FALSE(is_removed(Run({{"kept", 40}})));
  CHECK_FALSE(is_removed(Run({{"kept", 40}}, 10 * RecordingBuilder::kPeriod)));
  CHECK_FALSE(is_removed(Run({{"kept", 400}, {"?", 30}})));
}

TEST_CASE("diff refuses different events and no samples") {
  Run clock({{"work", 5}});
  Run faults({{"work", 5}});
  Run empty({{"work", 0}});
  faults.recording.metadata().events[0].name = "page-faults";
  const auto error_against = [&](Run& other) {
    const Result result = clock.scratch.run(fmt::format("jitprof diff {} {}", clock.write(), other.write()));
    CHECK(result.status == 1);
    return result.err;
  };
  CHECK(contains(error_against(faults), "has the event 'cpu-clock', but"));
  CHECK(contains(error_against(empty), "has no samples to compare"));
}

void check_generated_names(const Jdk& jdk, const std::vector<std::string>& generated) {
  const Scratch scratch;
  scratch.output_of(
      fmt::format("jitprof record -- {0} Generated && jitprof record -- {0} Generated shifted", jdk.java()));
  const auto proxy_in = [&](const char* path) {
    return scratch.output_of(fmt::format("jitprof report --stdio -i {} | grep -o 'Proxy[0-9]*.applyAsLong'", path));
  };
  CHECK(proxy_in("perf.data.old") != proxy_in("perf.data"));

  const std::string rows =
      rows_of(scratch.output_of("jitprof diff --percent-limit 0 --method Generated.spin -d '[JIT]'"));
  INFO(rows);
  CHECK_FALSE(contains(rows, "(added)"));
  CHECK_FALSE(contains(rows, "(removed)"));
  for (const std::string& name : generated) CHECK_MESSAGE(contains(rows, name + "\n"), name);
}

TEST_CASE("diff finds no added or removed frame in generated names on JDK 8") {
  const auto jdk = std::ranges::find(jdks(), 8, &Jdk::version);
  SKIP_UNLESS(jdk != jdks().end(), "needs JDK 8 in JITPROF_TEST_JDKS");
  check_generated_names(*jdk, {"$Proxy.applyAsLong", "Generated$$Lambda.invoke", ".GeneratedMethodAccessor.invoke"});
}

TEST_CASE("diff finds no added or removed frame in generated names on the newest JDK") {
  check_generated_names(newest_jdk(), {"$Proxy.applyAsLong", "Generated$$Lambda.invoke"});
}

}  // namespace
}  // namespace jitprof::test
