// However a recording ends, it is whole, and no earlier one is damaged.

#include <fmt/core.h>

#include "perfdata/record_stream.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

std::string record_stages(const std::string& options = "") {
  return fmt::format("jitprof record {} -- {} -Xbatch Stages", options, jdks().front().java());
}

void check_whole(const Scratch& scratch) {
  const perfdata::Recording recording(scratch.path("perf.data"));
  perfdata::RecordStream stream(recording);
  while (stream.next() != nullptr) {
  }
  CHECK_FALSE(stream.cut());
  const Stacks stacks = exported_stacks(scratch);
  CHECK(samples_in(stacks, "Hot.") > 0);
  for (const std::string& perf : perfs()) {
    CHECK(samples_in(perf_leaves(scratch, perf, "perf.data", "dso")) == samples_in(stacks));
  }
}

TEST_CASE("Ctrl-C on a terminal ends the command and leaves a whole file") {
  SKIP_UNLESS(has_program("script"), "needs script");
  const Scratch scratch;
  const Result result = scratch.run("{ " + await("[ -e ready ]") + "printf '\\003'; } | SHELL=/bin/bash script -qec " +
                                    quote("exec env --default-signal=INT " + record_stages()) + " /dev/null");
  CHECK(result.status == 130);
  CHECK(contains(result.out, "Wrote "));
  check_whole(scratch);
}

TEST_CASE("a signal to the recorder goes to the command, and leaves a whole file") {
  const auto check_signal = [](const std::string& launcher, const std::string& signal, int status) {
    INFO(launcher, signal);
    const Scratch scratch;
    const Result result = scratch.run(launcher + record_stages() + " &\n" + await("[ -e ready ]") +
                                      fmt::format("kill -{} $!; wait $!", signal));
    CHECK(result.status == status);
    check_whole(scratch);
  };
  check_signal("env --default-signal=INT ", "INT", 130);
  check_signal("env --ignore-signal=INT ", "INT", 143);
  check_signal("", "TERM", 143);
}

TEST_CASE("when its terminal closes, a recorder that leads the session tells the command") {
  SKIP_UNLESS(has_program("script"), "needs script");
  const Scratch scratch;
  // The kernel signals only the session's leader, which is what ssh -t makes of its command.
  scratch.write("work",
                "trap 'echo hung up >end; exit' HUP; touch ready; for i in {1..400}; do sleep 0.05; done; echo >end");
  scratch.output_of(
      "SHELL=/bin/bash script -qc 'exec env --default-signal=HUP jitprof record -- bash work' /dev/null &\n" +
      await("[ -e ready ]") + "kill -KILL $!\n" + await("[ -s end ]"));
  CHECK(scratch.read("end") == "hung up\n");
}

TEST_CASE("a killed recorder leaves what it had written, and the JVM runs on") {
  const Scratch scratch;
  scratch.output_of(record_stages() + " >out 2>err &\n" + await("jitprof export 2>/dev/null | grep -q Hot.mix") +
                    "kill -KILL $!; touch go\n" + await("[ -s out ]"));
  CHECK(scratch.read("out") + scratch.read("err") == "done\n");
  CHECK(samples_in(exported_stacks(scratch), "Hot.") > 0);
}

TEST_CASE("--duration ends the recording, not the command") {
  const Scratch scratch;
  // The summary is written again when the recording ends, with the CPU time.
  const Result result =
      scratch.run("jitprof record --duration 0.2 -- bash -c " +
                  quote("while [ ! -e go ]; do :; done; for ((i = 0; i < 50000; i++)); do :; done; exit 7") + " &\n" +
                  await("grep -qsE '(user|system)_ns\": *[1-9]' perf.data.jit/summary.json") +
                  "cp perf.data copy; touch go; wait $!");
  CHECK(result.status == 7);
  CHECK(scratch.read("perf.data") == scratch.read("copy"));
  CHECK(samples_in(exported_stacks(scratch)) > 0);
}

TEST_CASE("an earlier pair becomes the old one, unless the new recording cannot start") {
  const Scratch scratch;
  const std::string record = "umask 0; jitprof record -q -- " + jdks().front().java() + "Hot 10";
  scratch.output_of(record);
  CHECK(scratch.output_of("find perf.data* -perm /077") == "");
  const std::string first = scratch.output_of("cat perf.data perf.data.jit/jit-*");

  for (const char* failing :
       {"-- no-such-program", "-e cykles -- true", "-e cpu-clock -c 9223372036854775808 -- true"}) {
    CHECK(scratch.run(std::string("jitprof record ") + failing).status != 0);
    CHECK(scratch.output_of("echo perf*") == "perf.data perf.data.jit\n");
    CHECK((scratch.output_of("cat perf.data perf.data.jit/jit-*") == first));
  }
  scratch.output_of(record);
  CHECK((scratch.output_of("cat perf.data.old perf.data.old.jit/jit-*") == first));
  scratch.output_of(record);
  CHECK(scratch.output_of("echo perf*") == "perf.data perf.data.jit perf.data.old perf.data.old.jit\n");
  CHECK(scratch.output_of("ls perf.data*.jit/*.dump | wc -l") == "2\n");
}

TEST_CASE("a recording that was renamed alone gets its folder") {
  const Scratch scratch;
  scratch.output_of("jitprof record -- " + jdks().front().java() + "Hot; mv perf.data base.data; echo text > notes");
  CHECK(contains(scratch.run("jitprof record true").err, "base.data.jit"));
  scratch.output_of("jitprof record true; jitprof record true");
  CHECK(samples_in(exported_stacks(scratch, "base.data"), "Hot.") > 0);
}

TEST_CASE("a second recorder does not take a file that is being written") {
  const Result result = Scratch().run("jitprof record -q -- bash -c " +
                                      quote(await("[ -e perf.data ]") + "LD_PRELOAD= jitprof record -- true"));
  CHECK(result.status == 125);
  CHECK(contains(result.err, "another jitprof is recording to perf.data"));
}

TEST_CASE("on a full disk the command runs to its end, and the earlier recording is kept") {
  SKIP_UNLESS(has_namespaces(), "needs a mount namespace");
  const Scratch scratch;
  const Result result = scratch.run(in_namespaces(
      "mkdir disk; mount -t tmpfs -o size=64k none disk; jitprof record -q -o disk/r -- true; cp disk/r first\n"
      "jitprof record -o disk/r -- " +
      jdks().front().java() +
      "-XX:-UsePerfData Hot; echo $?; cmp first disk/r.old\n"
      "cp disk/r second; jitprof record -o disk/r -- echo ran; echo $?; cmp second disk/r && cmp first disk/r.old"));
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(result.out == "done\n125\n125\n");
  CHECK(contains(result.err, "No space left on device"));
  CHECK(contains(result.err, "Free some space"));
}

}  // namespace
}  // namespace jitprof::test
