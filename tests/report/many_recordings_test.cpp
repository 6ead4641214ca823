#include <fmt/core.h>

#include "base/clock.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

constexpr uint64_t kNoon = 1'800'000'000 * kNsPerSecond;

/// Has the method `work` in its first piece of code. Its host started `uptime` seconds before noon.
struct Chunk : FakeJvm {
  Chunk(const std::string& host, uint64_t uptime, const std::vector<uint64_t>& seconds) {
    recording.metadata().features.hostname = host;
    recording.metadata().features.clock_data = {CLOCK_MONOTONIC, kNoon, uptime * kNsPerSecond};
    compile(20, 0, method("work"));
    for (const uint64_t second : seconds) recording.sample(second * kNsPerSecond, kPid, {in(0)});
  }

  void write_to(const Scratch& folder, const std::string& name) {
    folder.output_of(fmt::format("mkdir -p $(dirname {1}) && cp {0} {1} && cp -r {0}.jit {1}.jit", write(), name));
  }
};

TEST_CASE("chunks are one profile, however they are named") {
  const Scratch scratch;
  Chunk first("web", 100, {101, 102});
  Chunk second("web", 100, {103, 104, 105});
  // The same address means another method in another chunk.
  second.compile(20, 1, second.method("late"));
  second.recording.sample(106 * kNsPerSecond, Chunk::kPid, {Chunk::in(1)});
  first.compile(20, 1, first.method("early"));
  first.recording.sample(102 * kNsPerSecond, Chunk::kPid, {Chunk::in(1)});
  first.recording.lost(5, 2);
  second.recording.lost(5, 3);
  first.write_to(scratch, "day/perf.data.2027010112000000");
  second.write_to(scratch, "day/perf.data.2027010112010000");

  const std::string stacks = "app.Main.early 1\napp.Main.late 1\napp.Main.work 5\n";
  for (const char* input :
       {"day", "'day/perf.data.*'", "day/perf.data.*", "day/*10000 -i day/*00000", "day -i day/*"}) {
    CHECK_MESSAGE(scratch.output_of(fmt::format("jitprof export -i {}", input)) == stacks, input);
  }
  const std::string report = scratch.output_of("jitprof report -i day/* -g 1 --sort pid,sym");
  CHECK(contains(report, "# Samples: 7 of event 'cpu-clock'"));
  CHECK(contains(report, "71.43%  70:java "));
  CHECK(contains(report, "# Lost: 5 samples"));
  CHECK(contains(report, "# Read: 2 recordings\n"));
  CHECK(contains(scratch.output_of("jitprof report --stats -i day | tail -1"), " 7\n"));
  CHECK(scratch.output_of("jitprof export -i day --time +3.5,") == "app.Main.late 1\napp.Main.work 1\n");
  CHECK(
      contains(scratch.output_of("jitprof diff day/*00000 day"), "After:  day/perf.data.2027010112000000 and 1 more"));
  CHECK(contains(scratch.run("jitprof flame -i day -o day/*10000").err, "is the recording itself"));

  // Both chunks state the one compilation.
  CHECK(scratch.output_of("jitprof report --jit -i day | awk '/Main.work/ {print $5}'") == "1\n");
  CHECK(scratch.output_of("jitprof annotate -i day/* work | grep -c C2") == "1\n");
}

TEST_CASE("hosts keep their processes apart, and line up by the wall clock") {
  const Scratch scratch;
  Chunk("east", 100, {101, 104}).write_to(scratch, "fleet/east/perf.data");
  Chunk("west", 5000, {5002, 5005}).write_to(scratch, "fleet/west/perf.data");
  Chunk("east", 7, {10}).write_to(scratch, "fleet/east/after-boot.data");

  CHECK(scratch.output_of("jitprof script -i fleet -G -F comm,time | xargs") ==
        "east/java 101.000000: west/java 102.000000: east#2/java 103.000000: east/java 104.000000: "
        "west/java 105.000000:\n");
  CHECK(scratch.output_of("jitprof report -i fleet --sort pid --no-children | grep -v '^#' | xargs") ==
        "40.00% east/70:java 40.00% west/70:java 20.00% east#2/70:java\n");
  CHECK(contains(scratch.output_of("jitprof report -i fleet --sort host"), "40.00%  west\n"));
  CHECK(contains(scratch.output_of("jitprof export -i fleet --format firefox"), R"("tid":"west/70")"));
  CHECK(contains(scratch.output_of("jitprof flame -i fleet -o -"), R"("tid":"west/70")"));

  SKIP_UNLESS(has_program("go"), "needs go");
  scratch.output_of("jitprof export -i fleet -o cpu.pb.gz");
  const std::string raw = scratch.output_of("TZ=UTC go tool pprof -raw cpu.pb.gz");
  CHECK(contains(raw, "Time: 2027-01-15 08:00:01"));
  CHECK(contains(raw, "Duration: 4s"));
  CHECK(contains(raw, "host:[west]"));
}

TEST_CASE("events join by name, and a copy of a recording counts once") {
  const Scratch scratch;
  Chunk both("web", 100, {});
  both.recording.add_event("cpu-clock");
  both.recording.metadata().events[0].name = "page-faults";
  for (const uint32_t event : {0, 1}) both.recording.sample(200 * kNsPerSecond, Chunk::kPid, {Chunk::in(0)}, event);
  both.compile(20, 1, both.method("grow"));
  both.recording.sample(201 * kNsPerSecond, Chunk::kPid, {Chunk::in(1)});
  both.write_to(scratch, "all/b");
  Chunk("web", 100, {101, 102}).write_to(scratch, "all/a");
  Chunk("web", 100, {50}).write_to(scratch, "all/a.old");
  scratch.output_of("jitprof inject -j -i all/a -o all/a.jitted && echo text >all/README");

  const std::string report = scratch.output_of("jitprof report -i all");
  CHECK(contains(report, "Samples: 3 of event 'cpu-clock'"));
  CHECK(contains(report, "Samples: 2 of event 'page-faults'"));
  CHECK(contains(report, "all/a.jitted is left out: it is a copy of all/a."));
  CHECK(contains(scratch.output_of("jitprof report -i all --group -n"),
                 "'page-faults', 0.002 s of CPU time\n#\n"
                 "#   Self    Self    Total    Total   Samples   Samples  Library  Method\n"
                 " 100.00%  50.00%  100.00%   50.00%         3         1  [JIT]    app.Main.work\n"
                 "   0.00%  50.00%    0.00%   50.00%         0         1  [JIT]    app.Main.grow\n"));
  CHECK(scratch.output_of("jitprof export -i all --event page-faults") == "app.Main.grow 1\napp.Main.work 1\n");
  CHECK(contains(scratch.run("jitprof report -i all --event cycles").err, "only cpu-clock, page-faults"));
  CHECK(contains(scratch.run("jitprof report -i home").err, "the folder home holds no recording"));
  CHECK(contains(scratch.run("jitprof report -i all/a.jit").err, "is only the folder"));
  CHECK(contains(scratch.run("jitprof report -i 'none.*'").err, "cannot open none.*"));
}

}  // namespace
}  // namespace jitprof::test
