#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "jitdump/gc_pauses.h"
#include "perfdata/recording.h"
#include "tests/production/service.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

using Way = std::pair<std::string, std::string_view>;
const std::vector<Way> kWays = {{"compute", "[running]"},
                                {"nap", "[sleeping]"},
                                {"park", "[parked]"},
                                {"enter", "[blocked on a monitor]"},
                                {"receive", "[in I/O]"}};

/// Of the thread's stacks with that frame, and with that leaf if one is given.
double nanoseconds(const Stacks& stacks, std::string_view thread, std::string_view frame, std::string_view leaf = "") {
  Stacks chosen = stacks;
  std::erase_if(chosen, [&](const SampledStack& stack) { return !leaf.empty() && stack.frames.back() != leaf; });
  return static_cast<double>(samples_under(chosen, thread, frame));
}

double printed(const std::string& out, const std::string& name) {
  return std::stod(out.substr(out.find("\n" + name + " ") + name.size() + 2));
}

void check_states(const Stacks& stacks) {
  for (const auto& [method, state] : kWays) {
    CAPTURE(method);
    const std::string frame = "Waits." + method;
    const double all = nanoseconds(stacks, "mixed", frame);
    const double in_state = nanoseconds(stacks, "mixed", frame, state);
    CHECK(in_state > 0);
    CHECK(in_state + nanoseconds(stacks, "mixed", frame, "[runnable]") >= 0.8 * all);
  }
  CHECK(nanoseconds(stacks, "forever", "Waits.forever", "[sleeping]") > 0);
  for (const SampledStack& stack : stacks) {
    if (stack.thread == "forever") CHECK(stack.frames.front() != "[incomplete: no unwind rule]");
  }
  CHECK(nanoseconds(stacks, "mixed", "java.lang.Thread.run") >= 0.95 * nanoseconds(stacks, "mixed", ""));
}

/// The bounds leave room for a busy machine and a short run. bench/ holds the targets.
void check_split(const Stacks& stacks, const std::string& out) {
  check_states(stacks);
  const double total = printed(out, "total");
  double seen = 0;
  for (const auto& [method, state] : kWays) {
    const double spent = nanoseconds(stacks, "mixed", "Waits." + method);
    CHECK_MESSAGE(std::abs(spent - printed(out, method)) < 0.1 * total, method);
    seen += spent;
  }
  CHECK(std::abs(seen - total) < 0.1 * total);
  CHECK(nanoseconds(stacks, "forever", "Waits.forever") > 0.9 * total);
}

TEST_CASE("wall splits a thread's time as its own clock does, and names each way to wait") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const std::string out = scratch.output_of("jitprof record -e wall -- " + jdk.java() + "Waits 0.8 25");
    check_split(exported_stacks(scratch), out);
  }
}

TEST_CASE("wall tells the waits of compiled code apart") {
  for (const Jdk& jdk : {jdks().front(), newest_jdk()}) {
    for (const char* tier : {"-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"}) {
      CAPTURE(jdk.version);
      CAPTURE(std::string(tier));
      const Scratch scratch;
      scratch.output_of(
          fmt::format("jitprof record -e wall -- {}{} -Xcomp -XX:CompileCommand=quiet "
                      "'-XX:CompileCommand=compileonly,Waits::*' '-XX:CompileCommand=compileonly,*Unsafe::park' "
                      "Waits 0.5 20",
                      jdk.java(), tier));
      check_states(exported_stacks(scratch));
    }
  }
}

TEST_CASE("wall needs neither privilege nor perf events") {
  const Scratch scratch;
  std::string record = without_perf_events() + "jitprof record -e wall -- " + newest_jdk().java();
  SUBCASE("refused") {}
  SUBCASE("an ordinary user") {
    SKIP_UNLESS(geteuid() == 0 && has_program("setpriv"), "needs root and setpriv");
    jdks().front().java();
    record = fmt::format(
        "chmod 777 .; cp $(command -v jitprof) $AGENT {} .; cp -r {} classes\n"
        "setpriv --reuid 65534 --regid 65534 --clear-groups ./jitprof record -e wall -- java -cp classes ",
        quote(build_path("libproflaunch.so")), quote(build_path(fmt::format("classes/{}", jdks().front().version))));
  }
  const std::string out = scratch.output_of(record + "Waits 0.8 25 && chown -R $(id -u) .");
  check_split(exported_stacks(scratch), out);
}

TEST_CASE("on attach, each chunk of wall has the threads that never wake, and can hide the idle ones") {
  const Scratch scratch;
  std::string under;
  SUBCASE("with perf events") {}
  SUBCASE("without") { under = without_perf_events(); }
  scratch.output_of(jdks().front().java() + "Waits 60 15 >out & JVM=$!\n" + await("[ -s out ] || ! kill -0 $JVM") +
                    under +
                    "jitprof record -e wall -F 999 -p $JVM --switch-output 1s --duration 1.7; STATUS=$?\n"
                    "kill $JVM; exit $STATUS");
  const std::string listing = scratch.output_of("ls -d perf.data.*[0-9]");
  const std::vector<std::string_view> chunks = split(listing, "\n");
  REQUIRE(!chunks.empty());
  check_states(exported_stacks(scratch, "perf.data.*"));
  for (const std::string_view chunk : chunks) {
    const Stacks stacks = exported_stacks(scratch, std::string(chunk));
    CHECK(nanoseconds(stacks, "forever", "Waits.forever") > 0);
    CHECK(nanoseconds(stacks, "pool-1-thread-1", "java.util.concurrent.ThreadPoolExecutor.getTask", "[parked]") > 0);
  }
  const std::string busy =
      scratch.output_of("jitprof export --format collapsed --threads --no-idle -i perf.data.*[0-9]");
  CHECK(contains(busy, "Waits.forever"));
  CHECK(contains(busy, "Waits.park"));
  for (const char* idle : {"getTask", "Finalizer;", "Signal Dispatcher;"}) CHECK_MESSAGE(!contains(busy, idle), busy);
}

TEST_CASE("wall shares a recording with CPU samples, and perf reads it") {
  const Scratch scratch;
  scratch.output_of("jitprof record -e cpu-clock,wall -- " + newest_jdk().java() + "Waits 0.4 10");
  const auto total = [&](const std::string& options) {
    return scratch.output_of("jitprof export --format collapsed --weight " + options +
                             " | grep 'Waits.compute' | grep -v runnable | awk '{n += $NF} END {print n}'");
  };
  CHECK(total("--event cpu-clock") == total("--event wall --method '[running]'"));
  CHECK(contains(scratch.output_of("jitprof diff --event wall perf.data perf.data"), " s"));
  if (geteuid() == 0 && scratch.run("cat /proc/self/stack").status == 0) {
    CHECK(
        contains(scratch.output_of("jitprof export --format collapsed --event wall --method Waits.nap"), "futex_wait"));
  }
  scratch.output_of("jitprof inject -j -i perf.data -o injected.data");
  for (const std::string& perf : perfs()) {
    const Result result = scratch.run(perf + " report --stdio --no-children -g none --sort sym -i injected.data");
    CHECK(contains(result.out, "[parked]"));
    CHECK_MESSAGE(!contains(result.err, "out of order"), result.err);
  }
}

TEST_CASE("wall refuses whole CPUs") {
  const Result result = Scratch().run("jitprof record -e wall -a -- true");
  CHECK(result.status != 0);
  CHECK(contains(result.err, "-p"));
}

jitdump::GcPauses::Jvm pauses_in(const Scratch& scratch) {
  const perfdata::Recording recording(scratch.path("perf.data"));
  const jitdump::GcPauses pauses = jitdump::read_pauses_of(scratch.path("perf.data.jit"), recording.events()[0].ids);
  REQUIRE(pauses.jvms.size() == 1);
  return pauses.jvms[0];
}

TEST_CASE("the VM's counters give the same GC pauses as the agent's events") {
  for (const Jdk& jdk : {jdks().front(), newest_jdk()}) {
    CAPTURE(jdk.version);
    const Scratch launched;
    const Scratch attached;
    const std::string count = launched.output_of(
        "jitprof record -- " + jdk.java() + "-XX:+UseSerialGC Collects & RECORDER=$!\n" + await("[ -e ready ]") +
        "jitprof record --agent never --duration 0.7 -p $(cat /proc/$RECORDER/task/*/children) -o " +
        quote(attached.path("perf.data")) + "; touch stop; wait $RECORDER");
    const jitdump::GcPauses::Jvm all = pauses_in(launched);
    CHECK(all.starts.size() == std::stoul(count));
    const jitdump::GcPauses::Jvm seen = pauses_in(attached);
    CHECK(!seen.starts.empty());
    for (const uint64_t start : seen.starts) {
      CHECK(std::ranges::any_of(all.starts, [&](uint64_t other) { return start - other + 50'000'000 < 100'000'000; }));
    }
    CHECK(contains(launched.output_of("jitprof flame -o -"), "\"timed\":[["));
  }
}

}  // namespace
}  // namespace jitprof::test
