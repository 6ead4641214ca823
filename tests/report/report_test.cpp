#include "base/file.h"
#include "base/text.h"
#include "jitdump/summary.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

constexpr uint32_t kPid = FakeJvm::kPid;

/// Ten samples, one millisecond apart. `main` calls `walk`, which calls itself and has `hash` inlined when C2 has
/// compiled it. The last sample is in an overload of `walk`, on a thread of its own.
struct Program : FakeJvm {
  Program() {
    const uint32_t walk = method("walk", "(I)V");
    compile(20, 0, method("main"), 3);
    compile(20, 1, walk, 3);
    compile(20, 2, walk, 4, method("hash"));
    compile(20, 3, method("walk", "(Ljava/lang/String;)V"));
    for (int i = 0; i < 6; ++i) sample({in_second_half(2), in(1), in(0)});
    sample({in(2), in(1), in(0)});
    sample({in(1), in(0)});
    sample({in(0)});
    recording.comm(time, {.pid = kPid, .tid = 71, .name = "worker"});
    recording.sample({.ip = in(3), .pid = kPid, .tid = 71, .time = time + 1'000'000, .period = 1'000'000});
  }

  void sample(const std::vector<uint64_t>& stack) { recording.sample(time += 1'000'000, kPid, stack); }

  /// The report without its headings and last lines, and with single spaces.
  std::string rows(const std::string& options) {
    write();
    return scratch.output_of("jitprof report " + options + " | grep -E '^[^#]|  call' | sed -E 's/ +/ /g; s/^ //'");
  }

  uint64_t time = 0;
};

TEST_CASE("the default report has a row for each method, and counts recursion once") {
  Program program;
  program.write();
  CHECK(program.scratch.output_of("jitprof report") == R"(# Samples: 10 of event 'cpu-clock', 0.010 s of CPU time
#
#   Self    Total  Library  Method
  60.00%   60.00%  [JIT]    app.Main.hash
  20.00%   80.00%  [JIT]    app.Main.walk(int)
  10.00%   90.00%  [JIT]    app.Main.main
  10.00%   10.00%  [JIT]    app.Main.walk(String)
#
# Named: 100.00% of 10 samples, 100.00% of the 10 in JIT code
)");
}

TEST_CASE("sort keys and filters") {
  Program program;
  CHECK(program.rows("--children -s sym --percent-limit 70") ==
        "90.00% 10.00% app.Main.main\n80.00% 20.00% app.Main.walk(int)\n");
  CHECK(program.rows("--no-children -n -s comm,tier") == "70.00% 7 java C2\n20.00% 2 java C1\n10.00% 1 worker C2\n");
  CHECK(program.rows("--no-children -s pid") == "100.00% 70:java\n");
  CHECK(program.rows("--no-children -s compiled --tid 70") == "80.00% app.Main.walk\n10.00% app.Main.main\n");
  CHECK(program.rows("-s srcline --symbols '*.hash' --dsos '[JIT]'") == "60.00% 60.00% Main.java:20\n");
  CHECK(program.rows("-s tid,signature --comms worker --percentage relative") ==
        "100.00% 100.00% 71:worker (Ljava/lang/String;)V\n");
  CHECK(program.rows("-s comm --method hash") == "60.00% 60.00% java\n");
  CHECK(program.rows("-s comm --time +0.008,") == "50.00% 50.00% java\n50.00% 50.00% worker\n");
  CHECK(contains(program.scratch.output_of("jitprof report --pid 5"), "No sample matches"));
}

TEST_CASE("a callchain that repeats follows the code at its addresses") {
  FakeJvm jvm;
  const std::vector chain = {FakeJvm::in(0), FakeJvm::in(1)};
  jvm.compile(20, 0, jvm.method("leaf"));
  jvm.compile(20, 1, jvm.method("caller"));
  jvm.compile(40, 0, jvm.method("newLeaf"));
  jvm.compile(60, 1, jvm.method("newCaller"));
  for (const uint64_t time : {30, 31, 50, 51, 70, 71}) jvm.recording.sample(time, FakeJvm::kPid, chain);
  jvm.recording.mmap(80, FakeJvm::kPid, FakeJvm::kCodeCache, FakeJvm::kCodeSize, "/gone/lib.so");
  jvm.recording.sample(90, FakeJvm::kPid, chain);
  jvm.write();
  CHECK(jvm.scratch.output_of("jitprof export") ==
        "app.Main.caller;app.Main.leaf 2\napp.Main.caller;app.Main.newLeaf 2\n"
        "app.Main.newCaller;[unnamed: lib.so is missing] 1\napp.Main.newCaller;app.Main.newLeaf 2\n");
}

TEST_CASE("callers and callees") {
  Program program;
  CHECK(program.rows("-g -s sym -S app.Main.walk -c java") == R"(20.00% 80.00% app.Main.walk
# 80.00% called by app.Main.main
# 70.00% called by app.Main.walk
# 70.00% calls app.Main.walk
# 60.00% calls app.Main.hash
)");
  CHECK(program.rows("-g none -s sym") == program.rows("-s sym"));
}

TEST_CASE("a long report is cut to a screenful unless all is asked for") {
  FakeJvm jvm;
  for (int slot = 0; slot < 100; ++slot) {
    jvm.compile(20, slot, jvm.method("m" + std::to_string(slot)));
    if (slot > 0) jvm.recording.sample(30, kPid, {FakeJvm::in(slot), FakeJvm::in(0)});
  }
  jvm.write();
  const std::string brief = jvm.scratch.output_of("jitprof report");
  CHECK(contains(brief, "# 55 more rows"));
  CHECK(contains(brief, "100.00%  [JIT]    app.Main.m0\n"));
  CHECK(jvm.scratch.output_of("jitprof report --stdio | grep -vc '^#'") == "100\n");
}

TEST_CASE("collapsed stacks merge tiers") {
  Program program;
  program.write();
  const Result result = program.scratch.run("jitprof export --format collapsed -o out && cat out");
  CHECK(result.err.empty());
  CHECK(result.out == R"(app.Main.main 1
app.Main.main;app.Main.walk 1
app.Main.main;app.Main.walk;app.Main.walk 1
app.Main.main;app.Main.walk;app.Main.walk;app.Main.hash 6
app.Main.walk 1
)");
  CHECK(program.scratch.output_of("jitprof export --threads --weight | tail -1") == "worker;app.Main.walk 1000000\n");
}

TEST_CASE("a hostile name stays text") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method("a;b\n\x1b[2J"));
  jvm.recording.sample(30, kPid, {FakeJvm::in(0)});
  jvm.write();
  CHECK(jvm.scratch.output_of("jitprof export") == "app.Main.a:b\\x0a\\x1b[2J 1\n");
  CHECK(contains(jvm.scratch.output_of("jitprof report"), "app.Main.a;b\\x0a\\x1b[2J\n"));
}

TEST_CASE("every view says what is lost, unnamed or incomplete") {
  Program program;
  program.code.add_code({.time = 20,
                         .address = FakeJvm::in(5),
                         .code = FakeJvm::kBytes,
                         .name = "[incomplete: too deep]",
                         .details = {.kind = jitdump::CodeKind::kMarker}});
  program.sample({FakeJvm::in(0), FakeJvm::in(5) + 1});
  program.sample({FakeJvm::in(9)});
  program.recording.lost(program.time, 4);
  program.write();
  for (const char* command : {"jitprof report", "jitprof export 2>&1 >/dev/null"}) {
    const std::string text = program.scratch.output_of(command);
    CHECK(contains(text, "Lost: 4 samples (25.00%)"));
    CHECK(contains(text, "Named: 91.67% of 12 samples"));
    CHECK(contains(text, "8.33% (1) unnamed: unknown code"));
    CHECK(contains(text, "8.33% (1) with an incomplete stack: too deep"));
  }
}

TEST_CASE("system time that could not be sampled has a row, if the summary is this recording's") {
  Program program;
  program.write();
  jitdump::Summary summary{.event_id = 1, .user_ns = 100, .system_ns = 300, .kernel_refused = true};
  jitdump::write_summary(program.scratch.path("perf.data.jit"), summary);
  CHECK(program.rows("-s sym --no-children").starts_with("75.00% [kernel: not sampled]\n15.00% app.Main.hash\n"));
  summary.event_id = 2;
  jitdump::write_summary(program.scratch.path("perf.data.jit"), summary);
  CHECK(program.rows("-s sym --no-children").starts_with("60.00% app.Main.hash\n"));
}

TEST_CASE("several events are kept apart") {
  Program program;
  program.recording.sample(program.time, kPid, {FakeJvm::in(0)}, program.recording.add_event("faults"));
  CHECK(program.rows("-s sym --event faults") == "100.00% 100.00% app.Main.main\n");
  CHECK(program.scratch.output_of("jitprof report --stats | awk '/SAMPLE events/ {print $3}'") == "11\n10\n1\n");
  CHECK(contains(program.scratch.run("jitprof export").err, "Only cpu-clock is exported"));
}

TEST_CASE("bad options get a message and a remedy") {
  Program program;
  program.write();
  for (const auto& [command, message] : {std::pair("report -s color", "no sort key 'color'"),
                                         {"report --pid x", "'x' is not a process"},
                                         {"report --event e", "only cpu-clock"},
                                         {"report other.data", "with -i"},
                                         {"report -i none", "none"},
                                         {"export -o perf.data", "the recording itself"}}) {
    const Result result = program.scratch.run(std::string("jitprof ") + command);
    CHECK(result.status == 1);
    CHECK_MESSAGE(contains(result.err, message), result.err);
  }
}

TEST_CASE("perf's inject changes no name, with its dump or with only its images") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  for (const std::string& perf : perfs()) {
    const Scratch scratch;
    scratch.output_of("jitprof record -e cpu-clock:u -- " + newest_jdk().java() + "hello 1000000");
    scratch.output_of(perf + " inject -j -i perf.data -o injected");
    CHECK(scratch.output_of("jitprof export -i injected") == scratch.output_of("jitprof export"));
    scratch.output_of("rm perf.data.jit/jit-*");
    CHECK(contains(scratch.output_of("jitprof report -i injected -s sym,srcfile -d '[JIT]'"), "hello.java"));
  }
}

TEST_CASE("every recording of the corpus has its samples counted and reported") {
  const std::string corpus = setting("JITPROF_CORPUS", source_path("../shared/corpus"));
  const std::optional<std::string> list = read_file(corpus + "/samples.tsv");
  SKIP_UNLESS(list.has_value(), "needs the corpus");
  const Scratch scratch;
  for (const std::string_view line : split(std::string_view(*list).substr(list->find('\n')), "\n")) {
    const std::vector<std::string_view> fields = split(line, "\t");
    const std::string report = "jitprof report -f -i " + quote(corpus + "/" + std::string(fields[0]));
    INFO(fields[0]);
    const std::string expected = std::string(fields[1]) + "\n";
    CHECK(scratch.output_of(report + " --stats | awk '/ SAMPLE events/ && !n++ {print $3}'") == expected);
    CHECK(scratch.output_of(report + " -n --stdio --no-children | awk '!/^#/ {n += $2} END {print n + 0}'") ==
          expected);
  }
}

}  // namespace
}  // namespace jitprof::test
