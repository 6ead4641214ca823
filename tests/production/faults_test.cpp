#include <fmt/core.h>

#include "tests/production/service.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

constexpr const char* kNoWarning = "-XX:+IgnoreUnrecognizedVMOptions -XX:+EnableDynamicAgentLoading ";

std::string start_recorder(const std::string& options = "") {
  return "jitprof record -F 999 -p $JVM " + options + " & RECORDER=$!\n";
}

/// Waits until the recording on disk has the worker's stack.
std::string await_samples(const std::string& recording = "perf.data") {
  return await("[ $(jitprof script -i " + recording + " 2>/dev/null | grep -c Service.serve) -ge 20 ]");
}

/// Succeeds once the JVM has done something new.
std::string await_progress() { return "touch later\n" + await("[ ! -e later ]"); }

TEST_CASE("after SIGKILL of the recorder, the JVM runs on and the recording reads") {
  const Scratch scratch;
  scratch.output_of(start_service(jdks().front().java()) + start_recorder() + await_samples() + "kill -9 $RECORDER\n" +
                    await_progress() + kStopService);
  check_worker(exported_stacks(scratch));
  CHECK(scratch.read("out") == "done\n");
}

TEST_CASE("a JVM's death leaves its earlier samples named") {
  const Scratch scratch;
  std::string death;
  SUBCASE("killed") { death = "kill -9 $JVM"; }
  SUBCASE("crashed") { death = "kill -SEGV $JVM"; }
  SUBCASE("out of memory") { death = "touch exhaust"; }
  const std::string java = "ulimit -c 0; " + newest_jdk().java() + "-Xmx32m -XX:+ExitOnOutOfMemoryError";
  scratch.output_of(start_service(java) + start_recorder() + await_samples() + death + "; wait $RECORDER");
  const Stacks stacks = exported_stacks(scratch);
  uint64_t accounted = 0;
  for (const SampledStack& stack : stacks) {
    const bool is_counted = stack.frames.front().starts_with("[incomplete: ") || stack.frames.size() < 12;
    accounted += stack.thread == kWorkerName && is_counted ? stack.samples : 0;
  }
  const uint64_t whole = samples_under(stacks, kWorkerName, "java.lang.Thread.run");
  CHECK(whole >= 20);
  CHECK(whole + accounted >= samples_under(stacks, kWorkerName));
}

TEST_CASE("a JVM that compiles nothing more keeps its names when the recorder leaves before it") {
  const Scratch scratch;
  scratch.output_of("jitprof record --duration 1.5 -- " + jdks().front().java() +
                    "-XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,Spin::*' Spin 2000");
  const Stacks stacks = exported_stacks(scratch);
  CHECK(samples_in(stacks, "Spin.work") >= 20);
  CHECK(samples_in(stacks, "[unnamed: the agent") == 0);
}

TEST_CASE("a hung JVM times out") {
  const Scratch scratch;
  // The JVM runs this command while all its threads are held at a safepoint.
  scratch.write("hang", "touch hung\n" + await("[ -e stop ]"));
  const Result result =
      scratch.run(start_service(jdks().front().java() + kNoWarning + "-Xmx32m -XX:OnOutOfMemoryError='sh hang'") +
                  "touch exhaust\n" + await("[ -e hung ]") +
                  "jitprof record -p $JVM --agent always --duration 1; echo $?" + kStopService);
  CHECK(result.out == "125\n");
  CHECK(contains(result.err, "did not answer within 5 s"));
}

TEST_CASE("a stopped recorder stalls no JVM, and its loss is counted") {
  const Scratch scratch;
  std::string under;
  SUBCASE("the kernel's ring") {}
  SUBCASE("the agent's ring") { under = without_perf_events(); }
  const std::string used_ticks = "$(cut -d' ' -f14 /proc/$JVM/stat)";
  scratch.output_of("touch deep; " + start_service(jdks().front().java() + kNoWarning) + under + start_recorder() +
                    await_samples() + "kill -STOP $RECORDER; FROM=" + used_ticks + "\n" +
                    await("[ " + used_ticks + " -gt $((FROM + 150)) ]") + await_progress() + "kill -CONT $RECORDER" +
                    kStopService + " && wait $RECORDER");
  CHECK(contains(scratch.run("jitprof report 2>&1").out, "Lost: "));
}

TEST_CASE("a deleted folder ends a single recording, with the count of its loss") {
  const Scratch scratch;
  const Result result =
      scratch.run("mkdir place; " + start_service(jdks().front().java()) + start_recorder("-o place/data") +
                  await_samples("place/data") + "rm -r place; wait $RECORDER; echo $?" + kStopService);
  CHECK(result.out == "125\n");
  CHECK_MESSAGE(contains(result.err, "place/data was deleted or moved; recording stopped there, and its last "),
                result.err);
  CHECK(scratch.read("out") == "done\n");
}

TEST_CASE("chunks go on after a full disk, and count what they lost") {
  SKIP_UNLESS(has_namespaces(), "namespaces cannot be made");
  const Scratch scratch;
  scratch.output_of(in_namespaces(
      "mkdir place; mount -t tmpfs -o size=8m none place\n" + start_service(jdks().front().java()) +
      start_recorder("-o place/data --switch-output signal 2>said") + await_samples("place") +
      "cat /dev/zero >place/filler\n" + await("grep -q 'No space left' said") + await_progress() + "rm place/filler\n" +
      await("[ $(ls -d place/*.jit | wc -l) = 2 ]") + await_samples("$(ls -d place/*[0-9] | tail -1)") + kStopService +
      " && wait $RECORDER && cp -r place kept"));
  CHECK(contains(scratch.read("said"), "samples were lost, because no chunk could be written"));
  CHECK(contains(scratch.run("jitprof report -i kept 2>&1").out, "Lost: "));
  check_worker(exported_stacks(scratch, "kept"));
}

TEST_CASE("thousands of threads and many short-lived ones are profiled or refused with the remedy") {
  const Scratch scratch;
  const std::string attach = "jitprof record -F 999 -p $JVM --duration 0.6 ";
  const Result result = scratch.run(start_service(jdks().front().java() + kNoWarning + "-Xss256k") + "touch crowd\n" +
                                    await("[ -e crowded ]") + "(ulimit -n 256; " + attach + "; echo $?)\n" +
                                    without_perf_events() + attach + "-o timers; " + attach + kStopService);
  CHECK(result.out == "125\n");
  CHECK_MESSAGE(contains(result.err, "ulimit -n "), result.err);
  check_worker(exported_stacks(scratch, "timers"));
  SKIP_UNLESS(scratch.run("[ $(ulimit -Hn) -gt $((5200 * $(getconf _NPROCESSORS_ONLN))) ]").status == 0,
              "needs more open files");
  const Stacks stacks = exported_stacks(scratch);
  check_worker(stacks);
  CHECK(samples_under(stacks, "short-lived", "Hot.run") > 0);
}

TEST_CASE("JFR and another agent work beside an attach") {
  SKIP_UNLESS(newest_jdk().version >= 17, "needs the jfr tool");
  const Scratch scratch;
  const Jdk& jdk = newest_jdk();
  const std::string others = "-XX:StartFlightRecording=filename=own.jfr,settings=profile -agentpath:" +
                             quote(build_path("tests/flows/libslowagent.so"));
  scratch.output_of(start_service(jdk.java() + kNoWarning + others) +
                    "jitprof record -F 999 -p $JVM --duration 0.3 && " + without_perf_events() +
                    "jitprof record -F 999 -p $JVM --duration 0.5 -o timers" + kStopService);
  check_worker(exported_stacks(scratch));
  check_worker(exported_stacks(scratch, "timers"));
  CHECK(contains(scratch.output_of(jdk.tool("jfr") + " print --events jdk.ExecutionSample own.jfr"), "Service.serve"));
}

TEST_CASE("timers wake no sleeping thread, and give way to the application's own handler") {
  const Scratch scratch;
  const std::string sleepers_switches = "grep -h ctxt $(grep -l Finalizer /proc/$JVM/task/*/status)";
  scratch.output_of(start_service(newest_jdk().java() + kNoWarning) + sleepers_switches + " >before\n" +
                    without_perf_events() + start_recorder() + await_samples() + "touch handle\n" +
                    await("[ -e handles ]") + await_progress() + await("jitprof script | grep -q Service.serveLater") +
                    "rm -f handled; sleep 0.3; [ ! -e handled ] || exit; kill -URG $JVM\n" + await("[ -e handled ]") +
                    sleepers_switches + " >after" + kStopService + " && wait $RECORDER");
  CHECK(scratch.read("before") == scratch.read("after"));
  check_worker(exported_stacks(scratch));
}

}  // namespace
}  // namespace jitprof::test
