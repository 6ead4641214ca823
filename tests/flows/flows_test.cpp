// From a JVM to a report, by each way that the manual shows.

#include <fmt/core.h>

#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

std::string hot(const std::string& options = "") { return jdks().front().java() + "-Xbatch " + options + " Hot"; }

/// The first row of a report that names Java code.
std::string top_java_row(const Scratch& scratch, const std::string& report) {
  return scratch.output_of(report + " | grep -F '[JIT]' | grep -E '^ *[0-9.]+%' | head -1");
}

void check_refusal(const Result& result, std::initializer_list<std::string_view> words) {
  INFO(result.err);
  CHECK(result.status != 0);
  for (const std::string_view word : words) CHECK(contains(result.err, word));
}

TEST_CASE("both flows name the hot method on every JDK") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    scratch.output_of("jitprof record -k 1 -e cpu-clock:u " + jdk.java() + "-Xbatch -agentpath:$AGENT Hot");
    scratch.output_of("jitprof inject -i perf.data -j -o perf.data.jitted");
    CHECK(contains(top_java_row(scratch, "jitprof report -f -i perf.data.jitted"), "Hot.mix"));
    CHECK(scratch.output_of("jitprof export -i perf.data.jitted") == scratch.output_of("jitprof export"));

    const Result recorded = scratch.run("jitprof record -- " + jdk.java() + "-Xbatch Hot");
    CHECK(recorded.out == "done\n");
    CHECK(recorded.err.starts_with("jitprof: Wrote "));
    CHECK(contains(top_java_row(scratch, "jitprof report"), "Hot.mix"));
    CHECK(contains(scratch.output_of("jitprof export"), "Hot.batch;Hot.mix "));
    CHECK(scratch.output_of("ls -A home") == "");
  }
}

TEST_CASE("each of our stages can be swapped for perf's") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  for (const std::string& perf : perfs()) {
    for (const std::string& record : {std::string("jitprof record -k 1 -e cpu-clock:u "), perf + kPerfRecord}) {
      const Scratch scratch;
      scratch.output_of(record + hot("-agentpath:$AGENT"));
      const Stacks raw = exported_stacks(scratch);
      CHECK(samples_in(raw, "Hot.") >= kFewestHotSamples);
      for (const std::string& injector : {std::string("jitprof"), perf}) {
        INFO(record, ", then ", injector, " inject, read by ", perf);
        const std::string jitted = injector == perf ? "theirs" : "ours";
        CHECK(scratch.run(fmt::format("{} inject -i perf.data -j -o {}", injector, jitted)).err == "");
        for (const Stacks& stacks : {exported_stacks(scratch, jitted), perf_leaves(scratch, perf, jitted)}) {
          CHECK(samples_in(stacks) == samples_in(raw));
          // perf's inject leaves the samples before a load event unnamed.
          CHECK(samples_in(stacks, "Hot.") >= samples_in(raw, "Hot.") / 2);
        }
      }
    }
  }
}

TEST_CASE("raw, injected, moved and rotated pairs give the same report") {
  const Scratch scratch;
  scratch.output_of("mkdir 'first place'; cd 'first place'; jitprof record -o 'a b' -- " + hot() +
                    " && jitprof inject -j -i 'a b' -o 'c d'");
  const auto rows_of = [&](const std::string& recording) {
    return scratch.output_of("jitprof report --stdio --sort comm,dso,sym,tier -i " + quote(recording) + " | grep %");
  };
  const std::string raw = rows_of("first place/a b");
  CHECK(contains(raw, "Hot.mix"));
  CHECK(rows_of("first place/c d") == raw);

  scratch.output_of("mv 'first place' moved; mkdir apart; mv moved/c* apart");
  CHECK(rows_of("moved/a b") == raw);
  scratch.output_of("jitprof record -o 'moved/a b' -- " + hot() + " 10");
  CHECK(rows_of("moved/a b.old") == raw);
  scratch.output_of("rm -r moved");
  CHECK(rows_of("apart/c d") == raw);
}

TEST_CASE("a compressed recording is smaller, and perf reads it") {
  const Scratch scratch;
  scratch.output_of("jitprof record -z -e cpu-clock:u -- " + hot() + " && jitprof inject -j -o jitted");
  const Stacks ours = exported_stacks(scratch);
  CHECK(samples_in(ours, "Hot.") >= kFewestHotSamples);
  CHECK(scratch.read("perf.data").size() < scratch.read("jitted").size());
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  for (const std::string& perf : perfs()) {
    CHECK(samples_in(perf_leaves(scratch, perf, "perf.data")) == samples_in(ours));
    CHECK(samples_in(perf_leaves(scratch, perf, "jitted"), "Hot.") >= kFewestHotSamples);
  }
}

TEST_CASE("a missing or foreign dump is refused, and a cut recording gives what it holds") {
  const Scratch scratch;
  scratch.output_of("jitprof record -- " + hot());
  const Result cut = scratch.run(
      "head -c $(($(stat -c %s perf.data) * 2 / 3)) perf.data >part; cp -r perf.data.jit part.jit; "
      "jitprof report -i part");
  CHECK(cut.status == 0);
  CHECK(contains(cut.out, "Hot."));
  CHECK(contains(cut.out + cut.err, "cut"));

  scratch.output_of(
      "cp perf.data copy; echo 'this is no dump, but some text of the same name' | tee perf.data.jit/*.dump");
  check_refusal(scratch.run("jitprof report"), {".dump"});
  scratch.output_of("rm perf.data.jit/*.dump");
  for (const char* reader : {"report", "export", "inject -j -o jitted"}) {
    check_refusal(scratch.run(std::string("jitprof ") + reader), {"dump is missing", "record again"});
  }
  CHECK(scratch.output_of("cmp perf.data copy && find . -name 'jitted*'") == "");
}

TEST_CASE("a recording on another clock than its dump is refused") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const Scratch scratch;
  scratch.output_of(perfs().front() + " record -q -e cpu-clock:u -N --no-bpf-event " + hot("-agentpath:$AGENT"));
  check_refusal(scratch.run("jitprof report"), {"another clock", "-k 1"});
  check_refusal(scratch.run("jitprof inject -j -o jitted"), {"another clock", "-k 1"});
}

}  // namespace
}  // namespace jitprof::test
