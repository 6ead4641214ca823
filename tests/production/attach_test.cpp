#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "tests/production/service.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

constexpr const char* kAttach = "jitprof record -F 999 -p $JVM --duration 0.4 ";
constexpr const char* kAgentThreads = "cat /proc/$JVM/task/*/comm | grep -c jitprof";

/// What record says when it attaches to a service that was started with `options`, which must stay unharmed.
Result attach_to(const Scratch& scratch, const std::string& options, const std::string& command) {
  Result result = scratch.run(start_service(jdks().front().java() + options) + command + "\nSTATUS=$?" + kStopService +
                              " && exit $STATUS");
  CHECK(scratch.read("out") == "done\n");
  CHECK(scratch.read("err").empty());
  return result;
}

TEST_CASE("a JVM that was started with no flag gets whole stacks, in its old threads and in new ones") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    scratch.output_of(start_service(jdk.java()) + "jitprof record -F 999 -p $JVM -- sh -c 'touch later; sleep 0.6'\n" +
                      "grep -c libprofjvmti /proc/$JVM/maps >agent" + kStopService);
    const Stacks stacks = exported_stacks(scratch);
    check_worker(stacks);
    CHECK(samples_under(stacks, "started-after-the-attach", "Hot.batch") >= 10);
    CHECK(scratch.read("out") == "done\n");
    CHECK(scratch.read("err").empty());
    // From JDK 21 an agent would bring a warning. Before, it makes the inline data of new code fine.
    CHECK((scratch.read("agent") == "0\n") == (jdk.version >= 21));
    if (jdk.version < 21) CHECK(samples_under(stacks, "started-after-the-attach", "Hot.mix") >= 10);
    CHECK(contains(scratch.run("jitprof report --stdio 2>&1").out, "coarse"));
  }
}

TEST_CASE("stock perf names an attached JVM's code after inject") {
  SKIP_UNLESS(!perfs().empty(), "there is no perf");
  const Scratch scratch;
  CHECK(attach_to(scratch, "", kAttach).status == 0);
  scratch.output_of("jitprof inject -j -i perf.data -o jitted");
  for (const std::string& perf : perfs()) {
    const Stacks leaves = perf_leaves(scratch, perf, "jitted");
    CHECK(samples_in(leaves, "S") >= samples_in(leaves) * 3 / 4);
  }
}

TEST_CASE("the agent leaves nothing running, also after the recorder was killed, and takes the next one") {
  const Scratch scratch;
  const std::string has_no_thread = await(std::string("[ $(") + kAgentThreads + ") = 0 ]");
  const std::string attach = without_perf_events() + "jitprof record -F 999 -p $JVM ";
  const Result result = attach_to(scratch, "-XX:+IgnoreUnrecognizedVMOptions -XX:+EnableDynamicAgentLoading",
                                  attach + "& RECORDER=$!\n" + await("[ -e perf.data ]") + kAgentThreads + "\n" +
                                      attach + "-o second --duration 0.1\nkill -9 $RECORDER\n" + has_no_thread +
                                      attach + "--duration 0.5\n" + has_no_thread +
                                      "cat /proc/$JVM/timers 2>/dev/null; ls -l /proc/$JVM/fd | grep -c memfd\n"
                                      "grep -c memfd /proc/$JVM/maps; true");
  CHECK(result.out == "1\n0\n0\n");
  CHECK(contains(result.err, "is serving another jitprof"));
  check_worker(exported_stacks(scratch));
}

TEST_CASE("each obstacle to an attach has its own message, and the JVM is not signalled") {
  const Scratch scratch;
  const std::string insist = std::string(kAttach) + "--agent always";
  const auto check_refusal = [&](const std::string& options, const std::string& command, const char* words) {
    const Result result = attach_to(scratch, options, command);
    CHECK(result.status == 125);
    CHECK_MESSAGE(contains(result.err, words), result.err);
  };
  SUBCASE("attach") { check_refusal("-XX:+DisableAttachMechanism", insist, "has attach disabled"); }
  SUBCASE("attach, in a file of options") {
    scratch.write("flags", "+DisableAttachMechanism\n");
    check_refusal("-XX:Flags=flags", insist, "has attach disabled");
  }
  SUBCASE("agents") {
    SKIP_UNLESS(jdks().front().version >= 11, "the option is newer than this JDK");
    check_refusal("-XX:-EnableDynamicAgentLoading", insist, "has dynamic agent loading disabled");
  }
  SUBCASE("signals") { check_refusal("-Xrs", "rm /tmp/.java_pid$JVM; " + insist, "runs with -Xrs"); }
  SUBCASE("a stopped JVM") {
    check_refusal("",
                  "kill -STOP $JVM\n" + await("grep -q stopped /proc/$JVM/status") + insist +
                      "; S=$?; kill -CONT $JVM; (exit $S)",
                  "is stopped");
  }
  SUBCASE("no process") {
    CHECK(contains(scratch.run("jitprof record -p 4194304").err, "there is no process 4194304"));
  }
}

TEST_CASE("a JVM that refuses the agent is read from outside") {
  const Scratch scratch;
  const Result result = attach_to(scratch, "-XX:+DisableAttachMechanism -XX:-UsePerfData", kAttach);
  CHECK(result.status == 0);
  check_worker(exported_stacks(scratch));
}

TEST_CASE("a JVM with -Xrs takes the agent with no signal") {
  const Scratch scratch;
  CHECK(attach_to(scratch, "-Xrs -XX:+IgnoreUnrecognizedVMOptions -XX:+EnableDynamicAgentLoading",
                  std::string(kAttach) + "--agent always")
            .status == 0);
  check_worker(exported_stacks(scratch));
}

TEST_CASE("where the agent is needed and will bring a warning, the user hears of it") {
  SKIP_UNLESS(newest_jdk().version >= 21, "there is no JDK 21 or later");
  const Scratch scratch;
  const Result result =
      scratch.run(start_service(newest_jdk().java()) + without_perf_events() + kAttach + kStopService);
  CHECK(contains(result.err, "The JVM will print a warning"));
  CHECK(contains(scratch.read("err"), "WARNING"));
  check_worker(exported_stacks(scratch));
}

TEST_CASE("a process that is no JVM is profiled as native code, and never signalled") {
  const Scratch scratch;
  scratch.output_of("bash -c 'trap \"touch signalled\" QUIT; touch ready; while [ ! -e stop ]; do :; done' & JVM=$!\n" +
                    await("[ -e ready ]") + kAttach + "--agent always" + kStopService + "; [ ! -e signalled ]");
  CHECK(samples_under(exported_stacks(scratch), "bash", "main") >= 10);
}

TEST_CASE("nor is one that has only loaded the JVM's library") {
  const Scratch scratch;
  const Result result =
      scratch.run("LD_PRELOAD=$(find -L " + quote(jdks().front().home) + " -path '*/server/libjvm.so' | head -1) " +
                  "bash -c 'trap \"touch signalled\" QUIT; touch ready; while [ ! -e stop ]; do :; done' & JVM=$!\n" +
                  await("[ -e ready ]") + kAttach + "--agent always" + kStopService + "; [ ! -e signalled ]");
  CHECK(result.status == 0);
  CHECK_MESSAGE(contains(result.err, "has not started a JVM"), result.err);
}

TEST_CASE("a JVM with a clock of its own is named, from outside and on timers") {
  const Scratch scratch;
  const std::string java = "unshare --time --monotonic 100000 --fork " + jdks().front().java();
  SKIP_UNLESS(scratch.run(java + "-version").status == 0, "time namespaces cannot be made");
  SUBCASE("at launch") {
    scratch.output_of("(" + await("[ -e ready ]") + "sleep 0.4; touch stop) & jitprof record " + java + "Service");
  }
  SUBCASE("on timers") {
    scratch.output_of(start_service(java) + without_perf_events() +
                      "jitprof record -F 999 --duration 0.5 -p $(cat /proc/$JVM/task/$JVM/children)" + kStopService);
  }
  check_worker(exported_stacks(scratch));
}

TEST_CASE("recording ends with the process, or at a signal") {
  const Scratch scratch;
  const std::string start = start_service(jdks().front().java());
  SUBCASE("the process ends") {
    scratch.output_of(start + "jitprof record -F 999 -p $JVM -- sleep 1000 & RECORDER=$!\n" +
                      await("[ -e perf.data ]") + "sleep 0.3" + kStopService + " && wait $RECORDER");
  }
  SUBCASE("a signal") {
    scratch.output_of(start + "jitprof record -F 999 -p $JVM & RECORDER=$!\n" + await("[ -e perf.data ]") +
                      "sleep 0.3; kill -INT $RECORDER; wait $RECORDER || exit" + kStopService);
  }
  check_worker(exported_stacks(scratch));
}

TEST_CASE("under -a, a JVM that was running is named with no agent, and one under the command with it") {
  SKIP_UNLESS(geteuid() == 0 && has_namespaces(), "needs root and namespaces");
  const Scratch scratch;
  const std::string java = jdks().front().java();
  scratch.output_of(in_namespaces(start_service(java) + "jitprof record -a -F 999 -- " + java +
                                  "Hot || exit; grep -c libprofjvmti /proc/$JVM/maps >agent" + kStopService));
  const Stacks stacks = exported_stacks(scratch);
  check_worker(stacks);
  CHECK(samples_under(stacks, "main", "Hot.mix") >= 10);
  CHECK(scratch.read("agent") == "0\n");
}

TEST_CASE("ps lists JVMs, and -p takes a main class") {
  SKIP_UNLESS(has_namespaces(), "namespaces cannot be made");
  const Scratch scratch;
  const Result result = scratch.run(in_namespaces(start_service(jdks().front().java()) +
                                                  "echo $JVM >pid; jitprof ps; jitprof record -p Other\n" +
                                                  "jitprof record -F 999 -p Service --duration 0.3" + kStopService));
  const std::string pid = scratch.read("pid");
  CHECK(contains(result.out, " " + pid.substr(0, pid.size() - 1) + "  "));
  CHECK(contains(result.out, "  Service\n"));
  CHECK(std::ranges::count(result.out, '\n') == 2);
  CHECK(contains(result.err, "no JVM runs Other"));
  check_worker(exported_stacks(scratch));
}

TEST_CASE("-p takes the class that a jar's manifest names") {
  SKIP_UNLESS(has_namespaces(), "namespaces cannot be made");
  const Jdk& jdk = jdks().front();
  const std::string java = jdk.java();
  const Scratch scratch;
  // Too long for one line of a manifest.
  const std::string start_class = std::string(70, 'p') + ".Application";
  scratch.write("manifest", "Main-Class: Service\nStart-Class: " + start_class + "\n");
  const Result result = scratch.run(
      in_namespaces(fmt::format("{} cfm shop.jar manifest -C {} .\n", jdk.tool("jar"),
                                quote(build_path(fmt::format("classes/{}", jdk.version)))) +
                    start_service(java + "-jar ./shop.jar") + "for name in shop Service Application " + start_class +
                    " Other; do jitprof stat -e task-clock -p $name true 2>/dev/null; echo $?; done" + kStopService));
  CHECK(result.out == "0\n0\n0\n0\n125\n");
}

}  // namespace
}  // namespace jitprof::test
