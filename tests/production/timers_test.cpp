#include <doctest/doctest.h>

#include "tests/production/service.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

TEST_CASE("where perf_event_open is refused, the same command gives whole stacks from timers") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const Result result = scratch.run("touch later read; (" + await("[ -e ready ]") + "sleep 0.6; touch stop) &\n" +
                                      without_perf_events() + "jitprof record -- " + jdk.java() + "Service");
    CHECK(result.status == 0);
    CHECK(result.out == "done\n");
    CHECK(contains(result.err, "CPU timers took the samples, at "));
    const Stacks stacks = exported_stacks(scratch);
    check_worker(stacks);
    CHECK(samples_under(stacks, "started-after-the-attach", "Hot.mix") >= 5);
    CHECK(samples_under(stacks, "reader", "Service.readRandomBytes") >= 5);
    for (const std::string& perf : perfs())
      CHECK(samples_in(perf_leaves(scratch, perf, "perf.data")) == samples_in(stacks));
  }
}

TEST_CASE("other events cannot fall back, and say how to allow the call") {
  const Result result = Scratch().run(without_perf_events() + "jitprof record -e page-faults -- true");
  CHECK(result.status == 125);
  CHECK(contains(result.err, "--cap-add PERFMON"));
}

TEST_CASE("doctor names the refusal and its remedy") {
  const std::string findings = Scratch().output_of(without_perf_events() + "jitprof doctor");
  for (const char* words :
       {"limit  perf events", "lift it with: ", "locked memory", "ptrace", "kernel symbols", "JDK"}) {
    CHECK_MESSAGE(contains(findings, words), findings);
  }
}

}  // namespace
}  // namespace jitprof::test
