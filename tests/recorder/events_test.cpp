// From options to attrs, and from the kernel's rings to samples.

#include <fmt/core.h>

#include <deque>
#include <random>

#include "base/error.h"
#include "base/file.h"
#include "perfdata/record_encoder.h"
#include "perfdata/record_stream.h"
#include "recorder/events/event_spec.h"
#include "recorder/stream.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::recorder {
namespace {

using namespace test;

constexpr const char* kBusyShell = "bash -c 'for ((i = 0; i < 50000; i++)); do :; done'";

perf_event_attr attr_for(std::string_view event, const Sampling& sampling = {.frequency = 999}) {
  return make_attr(parse_events(event).at(0), sampling, 0, 1);
}

TEST_CASE("an attr follows threads and children from exec on, on the monotonic clock") {
  const perf_event_attr attr = attr_for("cpu-clock");
  CHECK(attr.type == PERF_TYPE_SOFTWARE);
  CHECK(attr.config == PERF_COUNT_SW_CPU_CLOCK);
  CHECK((attr.freq && attr.sample_freq == 999));
  CHECK((attr.inherit && attr.disabled && attr.enable_on_exec));
  CHECK((attr.use_clockid && attr.clockid == CLOCK_MONOTONIC && attr.sample_id_all));
  CHECK((attr.mmap2 && attr.comm && attr.task));
  CHECK((!attr.exclude_kernel && !attr.exclude_user));
}

TEST_CASE("modifiers, a period and further events change the attr as in perf") {
  const perf_event_attr user = attr_for("cycles:upp");
  CHECK((user.type == PERF_TYPE_HARDWARE && user.exclude_kernel && !user.exclude_user && user.precise_ip == 2));
  const perf_event_attr kernel = attr_for("cycles:k");
  CHECK((kernel.exclude_user && !kernel.exclude_kernel));
  const perf_event_attr both = attr_for("cycles:uk");
  CHECK((!both.exclude_user && !both.exclude_kernel));
  CHECK(parse_events("cycles:ppu").at(0).full_name() == "cycles:upp");

  const perf_event_attr counted = attr_for("page-faults", {.period = 100, .call_graph = CallGraph::kNone});
  CHECK((!counted.freq && counted.sample_period == 100));
  CHECK((counted.sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)) == 0);

  const perf_event_attr second = make_attr(parse_events("cpu-clock,page-faults").at(1), {.frequency = 1}, 1, 2);
  CHECK((second.sample_type & PERF_SAMPLE_IDENTIFIER) != 0);
  CHECK((!second.mmap2 && !second.comm && !second.task));

  for (const char* bad : {"", "cykles", "cycles:x", "cycles:pppp"}) CHECK_THROWS_AS(parse_events(bad), Error);
}

struct Queue : Source {
  std::deque<uint64_t> times;
  std::optional<uint64_t> front_time() override { return times.empty() ? std::nullopt : std::optional(times.front()); }
  void deliver_front(Stage& stage) override {
    stage.on_sample(0, {.time = times.front()});
    times.pop_front();
  }
};

struct InOrder : Stage {
  uint64_t latest = 0;
  void on_sample(uint32_t, const perfdata::Sample& sample) override { REQUIRE(sample.time == ++latest); }
  void on_record(Bytes) override {}
};

TEST_CASE("sources are merged by time, and later records wait for the next round") {
  std::mt19937 random(1);
  std::array<Queue, 4> queues;
  const std::vector<Source*> sources = {&queues[0], &queues[1], &queues[2], &queues[3]};
  for (uint64_t time = 1; time <= 500; ++time) queues[random() % 3].times.push_back(time);
  InOrder stage;
  for (const uint64_t until : {0, 1, 200, 200, 500}) {
    merge_by_time(sources, until, stage);
    CHECK(stage.latest == until);
  }
}

TEST_CASE("two events are told apart") {
  const Scratch scratch;
  const Result result = scratch.run(std::string("jitprof record -e cpu-clock,page-faults -- ") + kBusyShell);
  const perfdata::Recording recording(scratch.path("perf.data"));
  perfdata::RecordStream stream(recording);
  std::array<int, 2> samples{};
  while (const perfdata::Record* record = stream.next()) {
    if (record->type == PERF_RECORD_SAMPLE) ++samples.at(record->event);
  }
  CHECK(samples[0] > 0);
  CHECK(samples[1] > 0);
  CHECK(contains(result.err, fmt::format("Wrote {} samples", samples[0] + samples[1])));
}

TEST_CASE("bad options are refused before the command runs") {
  const Scratch scratch;
  const std::pair<const char*, const char*> cases[] = {{"-e cykles", "no event 'cykles'"},
                                                       {"-F 0", "rate of 0"},
                                                       {"-F 9 -c 9", "only one"},
                                                       {"-F 99999999", "sysctl kernel.perf_event_max_sample_rate"},
                                                       {"-k 4", "monotonic"},
                                                       {"--duration 0", "positive"},
                                                       {"--compression-level 23", "1 to 22"},
                                                       {"-o .", "regular file"},
                                                       {"-o missing/perf.data", "Check the path"}};
  for (const auto& [options, words] : cases) {
    const Result result = scratch.run(fmt::format("jitprof record {} -- touch ran", options));
    INFO(result.err);
    CHECK(result.status == 125);
    CHECK(contains(result.err, words));
  }
  CHECK(contains(scratch.run("jitprof record").err, "no command"));
  CHECK(scratch.output_of("ls") == "home\n");
}

TEST_CASE("samples that do not fit while the recorder is stopped are counted") {
  const Scratch scratch;
  // Each program takes some fifty faults. On one CPU they all go to one ring.
  scratch.write("work",
                "kill -STOP $PPID; taskset -pc $(cut -d' ' -f39 /proc/$$/stat) $$\n"
                "for i in {1..400}; do /bin/true; done; kill -CONT $PPID");
  const Result result = scratch.run("jitprof record -e page-faults -c 1 -- bash work");
  CHECK(result.status == 0);
  const size_t end = result.err.find(" samples were lost");
  REQUIRE_MESSAGE(end != std::string::npos, result.err);
  const uint64_t lost = std::stoull(result.err.substr(result.err.rfind(' ', end - 1)));
  CHECK(contains(scratch.output_of("jitprof report"), fmt::format("Lost: {} samples", lost)));
}

TEST_CASE("a user who is not root can record at paranoid level 2") {
  SKIP_UNLESS(read_file("/proc/sys/kernel/perf_event_paranoid") == "2\n", "needs kernel.perf_event_paranoid=2");
  SKIP_UNLESS(geteuid() != 0 || has_program("setpriv"), "needs setpriv");
  const Scratch scratch;
  const Jdk& jdk = jdks().front();
  scratch.output_of(
      fmt::format("chmod 777 . && cp $(command -v jitprof) $AGENT {} . && {} -version && cp {} . && chmod a+rx jitprof "
                  "*.so *.class",
                  quote(build_path("libproflaunch.so")), jdk.java(),
                  quote(build_path(fmt::format("classes/{}/Hot.class", jdk.version)))));
  const std::string jitprof =
      geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups ./jitprof" : "./jitprof";

  const std::string work = jdk.tool("java") + " -XX:-UsePerfData Hot; dd if=/dev/urandom of=/dev/null bs=1M count=50";
  scratch.output_of(jitprof + " record -- bash -c " + quote(work));
  const std::string report = scratch.output_of(jitprof + " report");
  CHECK(contains(report, "Hot."));
  CHECK(contains(report, "[kernel: not sampled]"));

  const Result refused = scratch.run("cp perf.data copy; " + jitprof + " record -e cpu-clock:k -- touch ran");
  CHECK(refused.status == 125);
  CHECK(contains(refused.err, "kernel.perf_event_paranoid is 2"));
  CHECK(contains(refused.err, "sudo sysctl kernel.perf_event_paranoid=1"));
  CHECK(scratch.run("cmp perf.data copy && [ ! -e ran ]").status == 0);
}

}  // namespace
}  // namespace jitprof::recorder
