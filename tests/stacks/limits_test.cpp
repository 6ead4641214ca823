// Other threads, other modes, and what a stack must not hold.

#include <fmt/core.h>

#include <algorithm>

#include "tests/stacks/recorded.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

uint64_t count_samples(const Recorded& recorded, auto is_wanted) {
  uint64_t count = 0;
  for (const profile::Tally& tally : recorded.profile.tallies) {
    count += is_wanted(recorded.thread_of(tally), recorded.frames_of(tally)) ? tally.amount.samples : 0;
  }
  return count;
}

TEST_CASE("the collector's and the compilers' threads are whole") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    scratch.output_of(record_java(jdk, kUserOnly) + "-Xbatch -XX:+UseParallelGC -XX:ParallelGCThreads=2 Churn 100");
    const Recorded recorded(scratch);
    for (const char* work :
         {"CompileBroker::invoke_compiler_on_method", jdk.version < 14 ? "Task::do_it" : "Task::work"}) {
      INFO(std::string(work));
      const uint64_t all =
          count_samples(recorded, [&](auto&, const Frames& frames) { return has_frame(frames, work); });
      const uint64_t whole = count_samples(
          recorded, [&](auto&, const Frames& frames) { return has_frame(frames, work) && is_whole(frames); });
      CHECK(whole > 0);
      // A thread's first samples can end at a page that it has not touched, and C2's frames can pass the copy's end.
      const uint64_t early = count_samples(recorded, [&](auto&, const Frames& frames) {
        return has_frame(frames, work) && frames.back().incomplete_cause().starts_with("stack ");
      });
      CHECK(whole + early == all);
    }
    if (jdk.version == 8) continue;
    CHECK(count_samples(recorded,
                        [](const std::string& thread, const Frames&) { return thread == "C1 CompilerThread"; }) > 0);
  }
}

TEST_CASE("new threads are whole from their first instruction, and a JVM's fork says what it is") {
  const Scratch scratch;
  scratch.output_of(record_java(jdks().front(), kWithKernel) + "-Xint -Djdk.lang.Process.launchMechanism=FORK Starter");
  SKIP_UNLESS(has_kernel_samples(scratch), "the kernel may not be sampled");
  const Recorded recorded(scratch);
  CHECK(count_samples(recorded, [](auto&, const Frames& frames) {
          return frames.back().incomplete_cause() == "forked from a JVM";
        }) > 0);
  CHECK(count_samples(recorded, [](auto&, const Frames& frames) {
          const std::string_view cause = frames.back().incomplete_cause();
          return has_frame(frames, "clone") && !has_frame(frames, "start_thread") &&
                 !has_frame(frames, "pthread_create") && (cause == "no unwind rule" || cause == "caller not found");
        }) == 0);
}

TEST_CASE("stack bytes never reach the disk") {
  const std::string program = "-Xint" + known_points() + " 1 secret jni";
  const Scratch scratch;
  scratch.output_of(record_java(jdks().front(), kUserOnly) + program);
  CHECK(samples_in(exported_stacks(scratch), "KnownPoints.holdWithSecret") > 0);
  CHECK(scratch.run("grep -rl 'SECRET!!' .").status == 1);
  SKIP_UNLESS(!perfs().empty(), "needs perf, to show that the secret is on the stack");
  scratch.output_of(fmt::format("{}{}--call-graph dwarf,2048 -o leaky {}{} && grep -l 'SECRET!!' leaky",
                                perfs().front(), kPerfRecord, jdks().front().java(), program));
}

TEST_CASE("frame pointers and no stacks remain as choices") {
  const Scratch scratch;
  const std::string program =
      "-Xbatch -XX:TieredStopAtLevel=1 -XX:+PreserveFramePointer" + known_points() + " 1000 inlined";
  scratch.output_of(record_java(jdks().front(), "-e cpu-clock:u -F 2000 --call-graph fp") + program);
  CHECK(contains(scratch.output_of("jitprof export"),
                 "KnownPoints.outer;KnownPoints.middleCompiled;KnownPoints.inner;KnownPoints.hold "));
  scratch.output_of(record_java(jdks().front(), "-e cpu-clock:u -F 2000 --call-graph none") + program);
  CHECK(contains(scratch.output_of("jitprof export"),
                 "\nKnownPoints.middleCompiled;KnownPoints.inner;KnownPoints.hold "));
}

TEST_CASE("a JVM whose layout is unknown is said to be, and is walked by frame pointers") {
  const Jdk& jdk = jdks().front();
  const Scratch scratch;
  // The launcher and the library find their home by their real paths. All else can be links.
  scratch.output_of(fmt::format(
      "cp -rs {0}/ jdk && cp --remove-destination {0}/bin/java jdk/bin/ && for file in $(find jdk -name libjli.so); do "
      "cp --remove-destination \"$(realpath $file)\" $file; done && for file in $(find jdk -name libjvm.so); do "
      "LC_ALL=C sed -i 's/_frame_complete_offset/_frame_finished_offset/g' $file; done",
      quote(jdk.home)));
  const Jdk altered{.home = scratch.path("jdk"), .version = jdk.version};
  const Result result =
      scratch.run(record_java(altered, kUserOnly) + "-Xbatch -XX:TieredStopAtLevel=1 -XX:+PreserveFramePointer" +
                  known_points() + " 1000 inlined");
  REQUIRE(result.status == 0);
  CHECK(contains(result.err, "has a layout that this jitprof does not know"));
  const Recorded recorded(scratch);
  const auto is_held = [](auto&, const Frames& frames) { return frames[0].name == "KnownPoints.hold"; };
  CHECK(count_samples(recorded, is_held) > 0);
  CHECK(count_samples(recorded, is_held) == count_samples(recorded, [&](auto& thread, const Frames& frames) {
          return is_held(thread, frames) && frames.back().incomplete_cause() == "unknown JVM layout";
        }));
  CHECK(count_samples(recorded, [](auto&, const Frames& frames) {
          return has_frame(frames, "KnownPoints.outer") && has_frame(frames, "JavaCalls::call_helper");
        }) > 0);
}

/// While a thread has a generated class's name, it runs no other generated class, and that class calls nothing.
void check_churn(const Jdk& jdk, const std::string& options) {
  INFO(jdk.version, " ", options);
  const Scratch scratch;
  scratch.output_of(fmt::format("{}-XX:+UseSerialGC {} Churn 150", record_java(jdk, kUserOnly), options));
  const Recorded recorded(scratch);
  uint64_t right = 0;
  for (const profile::Tally& tally : recorded.profile.tallies) {
    const Frames frames = recorded.frames_of(tally);
    const std::string& thread = recorded.thread_of(tally);
    const auto leaf = std::ranges::find_if(frames, is_java);
    if (!thread.starts_with("Gen") || leaf == frames.end() || !leaf->name.starts_with("Gen")) continue;
    if (leaf->name != thread + ".applyAsLong" || leaf[1].name != "Churn.run")
      FAIL_CHECK(thread, ": ", describe(frames));
    right += tally.amount.samples;
  }
  CHECK(right > 20);
}

TEST_CASE("a reused Method* gives no wrong name") {
  for (const Jdk& jdk : jdks()) check_churn(jdk, "-Xint");
  check_churn(newest_jdk(), "-Xint -XX:-UsePerfData");
}

TEST_CASE("nor does redefinition") {
  for (const Jdk& jdk : {jdks().front(), newest_jdk()}) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    scratch.write("manifest", "Premain-Class: Redefiner\nCan-Redefine-Classes: true\n");
    scratch.output_of(fmt::format("{} cfm agent.jar manifest && {}-Xint -javaagent:agent.jar Redefinitions 30",
                                  jdk.tool("jar"), record_java(jdk, kUserOnly)));
    const Recorded recorded(scratch);
    const auto count_bodies = [&](bool is_right) {
      return count_samples(recorded, [&](const std::string& thread, const Frames& frames) {
        return thread == "last" && frames[0].name == "Gen00000.applyAsLong" &&
               (frames[0].file == "Ver00030.java") == is_right;
      });
    };
    CHECK(count_bodies(true) > 0);
    CHECK(count_bodies(false) == 0);
  }
}

}  // namespace
}  // namespace jitprof::test
