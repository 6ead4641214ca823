// Recordings of tracepoints and other kernel events, and the verbs that list events.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "tests/events/tracefs.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

uint64_t samples_under(const Scratch& scratch, const std::string& method) {
  uint64_t samples = 0;
  for (const SampledStack& stack : exported_stacks(scratch)) {
    const auto found = std::ranges::find(stack.frames, method);
    if (found == stack.frames.end()) continue;
    CHECK(found[-1] == "KernelWork.main");
    CHECK(!stack.frames.front().starts_with("[incomplete"));
    samples += stack.samples;
  }
  return samples;
}

TEST_CASE("system calls, page faults and context switches have whole Java stacks") {
  SKIP_UNLESS(has_tracepoints(), "needs tracefs");
  const Scratch scratch;
  const auto record = [&](const std::string& event) {
    const Result result =
        scratch.run(with_tracefs(fmt::format("jitprof record -e {} {} KernelWork 5000", event, jdks().front().java())));
    REQUIRE_MESSAGE(result.status == 0, result.err);
    const size_t end = result.err.find(" samples were lost");
    return end == std::string::npos ? 0 : std::stoull(result.err.substr(result.err.rfind(' ', end - 1)));
  };
  const uint64_t lost = record("syscalls:sys_enter_sched_yield");
  const uint64_t calls = samples_under(scratch, "KernelWork.callKernel");
  CHECK((calls > 0 && calls <= 5000 && calls + lost >= 5000));
  record("page-faults -c 20");
  CHECK(samples_under(scratch, "KernelWork.touchMemory") > 0);
  record("context-switches -c 1");
  CHECK(samples_under(scratch, "KernelWork.nap") >= 10);
}

TEST_CASE("script prints a tracepoint's fields as perf does, for our recordings and for perf's") {
  SKIP_UNLESS(has_tracepoints() && !perfs().empty(), "needs tracefs and perf");
  const Scratch scratch;
  const std::string events = " -e '{sched:sched_process_e???,syscalls:sys_exit_openat}' sleep 0.01\n";
  scratch.output_of(with_tracefs("jitprof record -o ours" + events + perfs().front() +
                                 " record -N --no-bpf-event -o perfs" + events));
  for (const char* recording : {"ours", "perfs"}) {
    const std::string options = fmt::format(" script -G -F comm,time,event,trace -i {}", recording);
    const std::string text = scratch.output_of("jitprof" + options);
    CHECK(contains(text, "comm=sleep pid="));
    for (const std::string& perf : perfs()) CHECK(text == scratch.output_of(perf + options));
    const std::string groups = fmt::format(" evlist -g -i {} | grep -v '^#'", recording);
    const std::string listed = scratch.output_of("jitprof" + groups);
    CHECK((listed.starts_with("{sched:sched_process_e") && contains(listed, ",syscalls:sys_exit_openat}\n")));
    CHECK(listed == scratch.output_of(perfs().front() + groups));
  }
  CHECK(contains(scratch.output_of("jitprof evlist -F -i ours"), "sched:sched_process_exec: sample_period=1\n"));

  const Result damaged =
      scratch.run("LC_ALL=C sed 's|, REC->old_pid|,REC->pid / 00|' ours >damaged; jitprof script -i damaged");
  CHECK((damaged.status == 1 && contains(damaged.err, "format in the recording is damaged")));
}

TEST_CASE("evlist -v names an attr's members as perf does") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const Scratch scratch;
  scratch.output_of(perfs().front() + kPerfRecord + "-d --call-graph dwarf -e page-faults/period=3/u true");
  const std::string plainly = R"( evlist -v | sed -E 's/ \([^)]*\)//g; s/, config: 0,/,/')";
  const std::string ours = scratch.output_of("jitprof" + plainly);
  CHECK(contains(ours, "sample_type: IP|TID|TIME|ADDR|CALLCHAIN"));
  // The two order the bits of sample_type differently.
  const std::string sorted = " | tr '|, ' '\\n' | sort";
  CHECK(scratch.output_of("jitprof" + plainly + sorted) == scratch.output_of(perfs().front() + plainly + sorted));
}

TEST_CASE("a wildcard skips and counts the tracepoints that do not open") {
  SKIP_UNLESS(has_tracepoints(), "needs tracefs");
  const Result result = Scratch().run(with_tracefs("ulimit -n 72; jitprof stat -x, -e '*:*' true"));
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(split(result.err, "\n").size() >= 8);
  CHECK(contains(result.err, "for lack of open files. Allow them as root with: ulimit -n "));
}

TEST_CASE("list shows what perf shows, and says how to mount tracefs") {
  SKIP_UNLESS(has_tracepoints() && !perfs().empty(), "needs tracefs and perf");
  const Scratch scratch;
  const auto names = [&](const std::string& program) {
    return scratch.output_of(with_tracefs(program + " list 'sched:*' | grep -o 'sched:[a-z_]*' | sort"));
  };
  CHECK(names("jitprof") == names(perfs().front()));
  CHECK(contains(scratch.output_of("jitprof list sw"), "context-switches OR cs"));
  CHECK(scratch.output_of("jitprof list --raw-dump jvm") == "wall\nalloc\nlock\n");
  CHECK(contains(scratch.run(with_tracefs("jitprof stat -e sched:sched_swich true")).err, "are: sched:sched_switch."));
  for (const char* verb : {"list", "stat -e sched:sched_switch true"}) {
    const std::string unmounted = fmt::format("mount -t tmpfs none /sys/kernel; jitprof {}", verb);
    CHECK(contains(scratch.run(in_namespaces(unmounted)).err, "sudo mount -t tracefs nodev /sys/kernel/tracing"));
  }
}

}  // namespace
}  // namespace jitprof::test
