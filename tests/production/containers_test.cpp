// Containers that the tests make from namespaces.

#include <fmt/core.h>
#include <unistd.h>

#include "tests/production/service.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

constexpr const char* kAttach = "record -F 999 --duration 0.5 ";
constexpr const char* kNoWarning = "-XX:+IgnoreUnrecognizedVMOptions -XX:+EnableDynamicAgentLoading";
constexpr const char* kAsStranger =
    "setpriv --reuid 54321 --regid 54321 --clear-groups --bounding-set -all --no-new-privs ";

bool can_make_containers() { return geteuid() == 0 && has_namespaces() && has_program("setpriv"); }

/// Moves into a root that is read-only but for the current folder, and whose /srv and /tmp the host does not see.
/// /srv has the JDK, the classes and jitprof, and the current folder as /srv/work.
std::string enter_container(const Jdk& jdk, const std::string& tmp_options = "rw") {
  jdk.java();
  return fmt::format(
      "set -e; chmod 777 .; mount -t tmpfs -o mode=755 none /srv; mkdir /srv/{{jdk,work,bin}}\n"
      "mount --bind {} /srv/jdk; mount --bind . /srv/work; cp -r {} /srv/classes\n"
      "cp $(command -v jitprof) $AGENT {} {} /srv/bin; chmod -R a+rX /srv/{{bin,classes}}; cd /srv/work\n"
      "mount -t tmpfs -o mode=1777,{} none /tmp; mount -o remount,bind,ro /; set +e\n",
      quote(jdk.home), quote(build_path(fmt::format("classes/{}", jdk.version))), quote(build_path("libproflaunch.so")),
      without_perf_events(), tmp_options);
}

std::string contained_java() { return fmt::format("/srv/jdk/bin/java -cp /srv/classes {}", kNoWarning); }

/// Starts the service as pid 1 of a container in the background, after `setup`. $JVM is its pid on the host.
std::string start_container(const std::string& setup, const std::string& under = "unshare --user --map-root-user ") {
  return fmt::format(
      "unshare --mount --net --pid --fork --kill-child --mount-proc bash -c {} >out 2>err & BOX=$!\n{}"
      "JVM=$(tr -d ' ' </proc/$BOX/task/$BOX/children)\n",
      quote(setup + "exec " + under + contained_java() + " Service"), await("[ -e ready ] || ! kill -0 $BOX"));
}

constexpr const char* kStopContainer = "\ntouch stop; wait $BOX";

TEST_CASE("from the host, a JVM in its own namespaces resolves, also after it has exited") {
  SKIP_UNLESS(can_make_containers(), "needs root and namespaces");
  const Scratch scratch;
  std::string under;
  SUBCASE("from outside") { under = "jitprof "; }
  SUBCASE("with timers") { under = without_perf_events() + "jitprof "; }
  scratch.output_of(start_container(enter_container(newest_jdk())) + under + kAttach + "-p $JVM\n" +
                    "ls -l /proc/$JVM/fd >descriptors; ls -A /proc/$JVM/root/tmp >left" + kStopContainer);
  const Stacks stacks = exported_stacks(scratch);
  check_worker(stacks);
  CHECK(samples_under(stacks, kWorkerName, "JavaCalls::call_helper") == samples_under(stacks, kWorkerName));
  CHECK_FALSE(contains(scratch.read("descriptors"), "perf.data"));
  CHECK_FALSE(contains(scratch.read("left"), "jitprof"));
  CHECK_FALSE(contains(scratch.read("left"), "attach_pid"));
  CHECK(scratch.read("out") == "done\n");
}

TEST_CASE("two JVMs that are both pid 1 stay apart") {
  SKIP_UNLESS(can_make_containers(), "needs root and namespaces");
  const Scratch scratch;
  scratch.output_of("mkdir a b; cd a; touch later\n" + start_container(enter_container(jdks().front()), kAsStranger) +
                    "A=$JVM; cd ../b\n" + start_container(enter_container(newest_jdk())) +
                    "cd ..; echo -n $A >first\n" + "jitprof " + kAttach +
                    "--agent always -p $A,$JVM || exit; touch a/stop b/stop; wait");
  const Stacks stacks = exported_stacks(scratch);
  check_worker(stacks);
  const uint64_t in_first = samples_under(stacks, "started-after-the-attach", "Hot.batch");
  CHECK(in_first >= 10);
  CHECK(contains(scratch.output_of("jitprof report --pid $(cat first)"), "Service.serveLater"));
}

TEST_CASE("a /tmp that rules an attach out is named before any signal") {
  SKIP_UNLESS(can_make_containers(), "needs root and namespaces");
  for (const auto& [option, words] :
       {std::pair("ro", "has a read-only /tmp"), std::pair("noexec", "has a noexec /tmp")}) {
    const Scratch scratch;
    // The container must not see the agent where it is installed.
    const std::string hide = "mount -t tmpfs none $(dirname $AGENT) 2>/dev/null\n";
    const Result result = scratch.run(
        start_container(enter_container(jdks().front(), option) + hide) + without_perf_events() + "jitprof " + kAttach +
        "-p $JVM; echo $?\n" + "ls -A /proc/$JVM/root/tmp | grep pid; jitprof " + kAttach + "-p $JVM" + kStopContainer);
    CHECK(result.out == "125\n");
    CHECK_MESSAGE(contains(result.err, words), result.err);
    CHECK(contains(result.err, "--tmpfs /tmp:exec"));
    CHECK(scratch.read("out") == "done\n");
    check_worker(exported_stacks(scratch));
  }
}

TEST_CASE("links in a container's /tmp lead root nowhere") {
  SKIP_UNLESS(can_make_containers(), "needs root and namespaces");
  const Scratch scratch;
  const std::string plant = fmt::format("T=/proc/$JVM/root/tmp; ln -s {0} $T/.attach_pid1; ln -s {0} $T/.java_pid1\n",
                                        quote(scratch.path("victim")));
  scratch.output_of(start_container(enter_container(jdks().front())) + plant + "touch $T/../srv/work/.attach_pid1\n" +
                    "jitprof " + kAttach + "--agent always -p $JVM" + kStopContainer + "; [ ! -e victim ]");
  check_worker(exported_stacks(scratch));
}

TEST_CASE("it works in a hardened container, and from a second one that shares only the pid namespace") {
  SKIP_UNLESS(can_make_containers(), "needs root and namespaces");
  const Scratch scratch;
  const std::string record =
      fmt::format("{}/srv/bin/without_perf_events /srv/bin/jitprof {}-p Service", kAsStranger, kAttach);
  std::string command;
  SUBCASE("inside") { command = record; }
  SUBCASE("beside, with the JVM's memory denied as Yama does it") {
    command = "export JVM; unshare --mount --net bash -c " +
              quote("mount -t tmpfs none /tmp; umount /srv/jdk; mount --bind /etc/shadow /proc/$JVM/mem && " + record);
  }
  scratch.output_of(in_namespaces(enter_container(newest_jdk()) + start_service(kAsStranger + contained_java()) +
                                  command + " || exit; ls /tmp | grep hsperfdata >left" + kStopService));
  CHECK(scratch.read("left").empty());
  check_worker(exported_stacks(scratch));
}

TEST_CASE("another user's JVM is refused") {
  SKIP_UNLESS(can_make_containers(), "needs root and namespaces");
  const Scratch scratch;
  const Result result =
      scratch.run(in_namespaces(enter_container(jdks().front()) + start_service(contained_java()) + kAsStranger +
                                "/srv/bin/jitprof " + kAttach + "-p $JVM" + kStopService));
  CHECK(contains(result.err, "belongs to another user, root"));
  CHECK(scratch.read("out") == "done\n");
}

TEST_CASE("where only the kernel may not be sampled, system time is charged to the stack that caused it") {
  SKIP_UNLESS(can_make_containers(), "needs root and namespaces");
  const Scratch scratch;
  SKIP_UNLESS(scratch.output_of("cat /proc/sys/kernel/perf_event_paranoid") == "2\n", "needs perf_event_paranoid=2");
  const std::string jitprof = std::string(kAsStranger) + "/srv/bin/jitprof ";
  std::string command = "touch read\n";
  SUBCASE("at launch") {
    command +=
        "(" + await("[ -e ready ]") + "sleep 0.6; touch stop) & " + jitprof + "record " + contained_java() + " Service";
  }
  SUBCASE("on attach") {
    command += start_service(kAsStranger + contained_java()) + jitprof + kAttach + "-p $JVM" + kStopService;
  }
  scratch.output_of(in_namespaces(enter_container(newest_jdk()) + command));
  const Stacks stacks = exported_stacks(scratch);
  check_worker(stacks);
  const uint64_t reading = samples_under(stacks, "reader", "Service.readRandomBytes");
  CHECK(reading >= samples_under(stacks, kWorkerName) / 3);
  CHECK(samples_under(stacks, "reader", "[kernel]") >= reading * 3 / 4);
  CHECK(samples_under(stacks, kWorkerName, "[kernel]") <= samples_under(stacks, kWorkerName) / 10);
}

TEST_CASE("the recorder leaves a container that runs out of memory, with a whole file") {
  SKIP_UNLESS(has_namespaces(), "namespaces cannot be made");
  const Scratch scratch;
  // Both versions of cgroups, whichever the machine has.
  const std::string limit =
      "G=/sys/fs/cgroup; mount -t tmpfs none $G; mkdir $G/memory\n"
      "echo $((1 << 30)) | tee $G/memory.max >$G/memory/memory.limit_in_bytes\n"
      "leave() { echo $(((1024 - $1) << 20)) | tee $G/memory.current >$G/memory/memory.usage_in_bytes; }\n";
  const Result result = scratch.run(
      in_namespaces(start_service(jdks().front().java()) + limit + "leave 10; jitprof record -p $JVM; echo $?\n" +
                    "leave 100; jitprof record -F 999 -p $JVM & RECORDER=$!\n" + await("[ -e perf.data ]") +
                    "cat /proc/$RECORDER/oom_score_adj; sleep 0.3; leave 4; wait $RECORDER; echo $?" + kStopService));
  CHECK(result.out == "125\n1000\n0\n");
  CHECK(contains(result.err, "has only 10 MB of memory left"));
  CHECK(contains(scratch.run("jitprof report 2>&1").out, "Recording stopped early"));
  check_worker(exported_stacks(scratch));
}

}  // namespace
}  // namespace jitprof::test
