#include <fmt/core.h>

#include "base/text.h"
#include "counting/formats.h"
#include "recorder/events/event_opener.h"
#include "tests/events/tracefs.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"

namespace jitprof::counting {
namespace {

using namespace test;

/// The last five fields of a line of -x.
ByPart<double> parts_in(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ",\n");
  REQUIRE_MESSAGE(fields.size() >= 4 + kPartCount, std::string(line));
  ByPart<double> parts{};
  for (size_t i = 0; i < kPartCount; ++i) parts[i] = std::stod(std::string(fields[fields.size() - kPartCount + i]));
  return parts;
}

TEST_CASE("counts are scaled, averaged and set in relation") {
  CHECK(RawCount{.value = 100, .enabled_ns = 40, .running_ns = 10}.scaled() == 400);
  const auto reading = [](double instructions) {
    const auto count = [](double value, uint64_t running) { return Count{true, value, 1000, running}; };
    return Reading{.counts = {count(5e8, 1000),
                              count(1.5e9, 500),
                              count(instructions, 500),
                              count(1e6, 1000),
                              count(2e4, 1000),
                              count(0, 0),
                              {}},
                   .elapsed_ns = 1'000'000'000};
  };
  const auto events = recorder::parse_events("task-clock,cycles,instructions,branches,branch-misses,LLC-loads,r1");
  const Figures figures = figures_of(events, {}, {reading(2.7e9), reading(3.3e9)});
  CHECK(csv_of(figures, std::nullopt, ";") ==
        "500.00;msec;task-clock;0.00%;1000;100.00;0.500;CPUs utilized\n"
        "1500000000;;cycles;0.00%;500;50.00;3.000;GHz\n"
        "3000000000;;instructions;10.00%;500;50.00;2.000;insn per cycle\n"
        "1000000;;branches;0.00%;1000;100.00;2.000;M/sec\n"
        "20000;;branch-misses;0.00%;1000;100.00;2.000;of all branches\n"
        "<not counted>;;LLC-loads;0.00%;0;0.00;;\n"
        "<not supported>;;r1;0.00%;0;100.00;;\n");
  const std::string text = summary_text(figures, "'x'");
  CHECK(contains(text, "3,000,000,000      instructions"));
  CHECK(contains(text, "( +- 10.00% )  (50.00%)"));
}

TEST_CASE("hardware counters count") {
  SKIP_UNLESS(recorder::can_count(recorder::parse_events("instructions").front()), "needs hardware counters");
  CHECK(std::stod(Scratch().run("jitprof stat -x, -e instructions:u true").err) > 10'000);
}

TEST_CASE("system calls are counted exactly as perf counts them") {
  SKIP_UNLESS(has_tracepoints() && !perfs().empty(), "needs tracefs and perf");
  const Scratch scratch;
  const auto counts = [&](const std::string& stat) {
    return scratch.output_of(with_tracefs(stat + " -x, -e syscalls:sys_enter_write,syscalls:sys_enter_read sh -c "
                                                 "'for i in 1 2; do dd if=/dev/zero of=/dev/null count=500 status=none "
                                                 "& done; wait' 2>&1 | grep , | cut -d, -f1,3"));
  };
  const std::string ours = counts("jitprof stat");
  CHECK(ours.starts_with("1000,syscalls:sys_enter_write\n"));
  CHECK(ours == counts("jitprof stat --no-split"));
  CHECK(ours == counts(perfs().front() + " stat"));
}

TEST_CASE("a JVM's counts are split between its kinds of thread") {
  SKIP_UNLESS(newest_jdk().version > 8, "needs a JDK that names its threads");
  const Scratch scratch;
  const std::string java = newest_jdk().java() + "-XX:+UseParallelGC ";
  const std::string line =
      scratch.run("jitprof stat --split -x, -e page-faults sh -c " + quote(java + "KernelWork 1; true")).err;
  double sum = 0;
  for (const double part : parts_in(line)) {
    CHECK(part > 0);
    sum += part;
  }
  CHECK(sum == std::stod(line));
  CHECK(contains(scratch.run("jitprof stat " + java + "KernelWork 1").err,
                 "application                  GC            compiler"));

  const ByPart<double> running =
      parts_in(scratch
                   .run(java + "Work 1 1000000 20000 & " + await("grep -qs 'C1 Compiler' /proc/$!/task/*/comm") +
                        "jitprof stat -x, -e task-clock -p $! sleep 0.3; kill $!")
                   .err);
  CHECK(running[kApplication] > running[kCollector]);
  CHECK(running[kOutsideJvm] == 0);

  SKIP_UNLESS(has_tracepoints(), "needs tracefs");
  const ByPart<double> yields = parts_in(scratch.output_of(
      with_tracefs("jitprof stat -x, -e syscalls:sys_enter_sched_yield " + java + "KernelWork 3000 2>&1")));
  CHECK((yields[kApplication] >= 3000 && yields[kApplication] < 3300));
}

TEST_CASE("stat leaves the command its streams, status, signals and limits") {
  const Scratch scratch;
  const std::string show = "sh -c 'ulimit -n; exec grep SigBlk /proc/self/status'";
  const std::string plain = scratch.output_of("ulimit -Sn 512; " + show);
  const Result twice = scratch.run("ulimit -Sn 512; jitprof stat -r 2 " + show);
  CHECK(twice.out == plain + plain);
  CHECK(contains(twice.err, "(2 runs)"));
  CHECK(scratch.run("jitprof stat sh -c 'exit 3'").status == 3);
  scratch.write("kept", "old\n");
  CHECK(scratch.run("jitprof stat -o kept no-such-program").status == 127);
  CHECK(scratch.read("kept") == "old\n");
  CHECK(scratch.run("jitprof stat -j -e faults -o kept --append true").err.empty());
  CHECK(scratch.read("kept").starts_with("old\n{\"counter-value\":\""));
  for (const char* bad :
       {"-r 0", "-r 2 -I 10", "--interval-count 1", "-j -x,", "-I 99999999999999", "-o missing/file"}) {
    CHECK(scratch.run(fmt::format("jitprof stat {} touch ran", bad)).status == 125);
  }
  CHECK(scratch.output_of("ls") == "home\nkept\n");
}

TEST_CASE("stat ends with its intervals, its timeout, a signal or its process") {
  const Scratch scratch;
  const std::string intervals = scratch.run("jitprof stat -x, -e task-clock -I 200 --interval-count 2 sleep 60").err;
  CHECK(split(intervals, "\n").size() == 2);
  CHECK(std::stod(intervals) >= 0.2);
  CHECK(scratch.run("jitprof stat --timeout 10 sleep 60").status == 0);
  CHECK(contains(scratch.run("sleep 0.3 & jitprof stat -t $!").err, "stats for thread id"));
  const Result ended =
      scratch.run("jitprof stat -I 10 -o out -p $$ & " + await("[ -s out ]") + "kill $!; kill -HUP $!; wait $!");
  CHECK(ended.status == 0);
}

}  // namespace
}  // namespace jitprof::counting
