// The agent as a guest in someone else's JVM: what it needs, where it writes, and how it fails.

#include <fmt/core.h>

#include "agent/safe_versions.h"
#include "base/text.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

std::string short_run(const std::string& options, const Jdk& jdk = jdks().front()) {
  return fmt::format("{} {} Hot 100", jdk.java(), options);
}

void check_undisturbed(const Result& result) {
  CHECK(result.status == 0);
  CHECK(result.out == "done\n");
  CHECK(result.err == "");
}

void check_one_complaint(const Result& result, const std::string& cause) {
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(result.out == "done\n");
  CHECK(split(result.err, "\n").size() == 1);
  CHECK(result.err.starts_with("jitprof agent: "));
  CHECK(contains(result.err, cause));
}

int count_of(const Scratch& scratch, const std::string& pattern) {
  return std::stoi(scratch.output_of(fmt::format("find . -path {} -size +0 | wc -l", quote(pattern))));
}

TEST_CASE("the agent exports only entry points and needs only glibc, and the hook needs nothing") {
  SKIP_UNLESS(has_program("readelf"), "needs binutils");
  const Scratch scratch;
  const auto exports = [&](const char* library) {
    return scratch.output_of("LC_ALL=C nm -D --defined-only --format=just-symbols " + quote(build_path(library)));
  };
  const auto needs = [&](const char* library) {
    return scratch.output_of("readelf -d " + quote(build_path(library)) + R"( | sed -n 's/.*NEEDED.*\[\(.*\)]/\1/p')");
  };
  CHECK(exports("libprofjvmti.so") == "Agent_OnAttach\nAgent_OnLoad\n");
  CHECK(needs("libprofjvmti.so") == "libdl.so.2\nlibpthread.so.0\nlibc.so.6\n");
  CHECK(exports("libproflaunch.so") == "JLI_Launch\n__asan_default_options\n");
  CHECK(needs("libproflaunch.so") == "");
}

TEST_CASE("the agent stays out of releases that crash in load events") {
  for (const char* version : {"25.382-b05", "25.472-b08", "11.0.10+9", "11.0.18.0.102+1-LTS", "14.0.2+12", "17+35",
                              "24.0.1+9", "25+36-LTS", "25.0.2-internal", "26-ea+3", "openj9-0.40.0"}) {
    CHECK_MESSAGE(agent::has_safe_load_events(version), std::string(version));
  }
  for (const char* version : {"24.80-b11", "25.372-b07", "25.5-b02", "9.0.4+11", "11+28", "11.0.9.1+1", "13.0.2+8"}) {
    CHECK_MESSAGE(!agent::has_safe_load_events(version), std::string(version));
  }
}

TEST_CASE("alone, the agent writes where perf's does") {
  const Scratch scratch;
  const std::string java = short_run("-agentpath:$AGENT");
  SUBCASE("a private folder for each launch, under the home folder") {
    check_undisturbed(scratch.run("umask 0; " + java));
    check_undisturbed(scratch.run(java));
    CHECK(count_of(scratch, "./home/.debug/jit/java-jit-????????.*/jit-*.dump") == 2);
    CHECK(scratch.output_of("ls home/.debug/jit | wc -l") == "2\n");
    CHECK(scratch.output_of("find home/.debug -perm /077") == "");
  }
  SUBCASE("JITDUMPDIR comes first") {
    check_undisturbed(scratch.run("JITDUMPDIR=$PWD/chosen " + java));
    CHECK(count_of(scratch, "./chosen/.debug/jit/java-jit-*/jit-*.dump") == 1);
    CHECK(count_of(scratch, "./home/*") == 0);
  }
  SUBCASE("dir= comes before that") {
    check_undisturbed(scratch.run("JITDUMPDIR=$PWD/home " + short_run("-agentpath:$AGENT='dir=a b,c/d'")));
    CHECK(count_of(scratch, "./a b,c/d/jit-*.dump") == 1);
    CHECK(count_of(scratch, "./a b,c/d/jit-*.side") == 1);
    CHECK(count_of(scratch, "./home/*") == 0);
  }
  SUBCASE("with an unwritable home folder, or none, in the temporary folder") {
    check_undisturbed(scratch.run("touch file; HOME=$PWD/file TMPDIR=$PWD/tmp " + java));
    check_undisturbed(scratch.run("TMPDIR=$PWD/tmp env -u HOME " + java));
    CHECK(count_of(scratch, "./tmp/java-jit-*/jit-*.dump") == 2);
  }
}

TEST_CASE("loaded twice, the agent is harmless") {
  const Scratch scratch;
  const std::string with_copy = "cp $AGENT copy.so; ";
  SUBCASE("the same file writes one dump") {
    check_undisturbed(scratch.run(short_run("-agentpath:$AGENT -agentpath:$AGENT")));
    CHECK(count_of(scratch, "*.dump") == 1);
  }
  SUBCASE("two copies keep out of each other's files") {
    check_undisturbed(scratch.run(with_copy + "jitprof record -q -- env -u JITPROF_CHANNEL " + jdks().front().java() +
                                  "-agentpath:$AGENT=dir=d -agentpath:$PWD/copy.so=dir=d Hot 2>notes"));
    CHECK(count_of(scratch, "./d/*.dump") == 2);
    CHECK(samples_in(exported_stacks(scratch), "Hot.") >= kFewestHotSamples);
  }
  SUBCASE("under record, a copy adds no second dump") {
    check_undisturbed(
        scratch.run(with_copy + "jitprof record -q -- " + jdks().front().java() + "-agentpath:$PWD/copy.so Hot"));
    CHECK(scratch.output_of("find . -name '*.dump' -not -path '*/frames/*' | wc -l") == "1\n");
    CHECK(samples_in(exported_stacks(scratch), "Hot.") >= kFewestHotSamples);
  }
}

TEST_CASE("whatever goes wrong, the JVM runs on and gets one line") {
  const Scratch scratch;
  check_one_complaint(scratch.run(short_run("-agentpath:$AGENT=$'colour=\\nred'")), "bad option 'colour= red'");
  check_one_complaint(scratch.run(short_run("-agentpath:$AGENT=dir=")), "bad option");
  check_one_complaint(scratch.run("touch file; " + short_run("-agentpath:$AGENT=dir=file/d")), "Not a directory");
  check_one_complaint(scratch.run("ulimit -f 64; " + short_run("-agentpath:$AGENT=dir=d")), "File too large");
}

TEST_CASE("a full, read-only or noexec folder gets one line") {
  SKIP_UNLESS(has_namespaces(), "needs a mount namespace");
  const Scratch scratch;
  const auto run_on = [&](const std::string& mount_options, const Jdk& jdk) {
    return scratch.run(in_namespaces(fmt::format("mkdir -p d; mount -t tmpfs -o {} none d; {}", mount_options,
                                                 short_run("-XX:-UsePerfData -agentpath:$AGENT=dir=d", jdk))));
  };
  for (const Jdk& jdk : jdks()) check_one_complaint(run_on("size=32k", jdk), "No space left on device");
  check_one_complaint(run_on("ro", jdks().front()), "Read-only file system");
  check_one_complaint(run_on("noexec", jdks().front()), "noexec");
}

TEST_CASE("under record, a limit on file size does not end the JVM") {
  const Result result = Scratch().run("jitprof record -q -- bash -c " + quote("ulimit -f 64; " + short_run("")));
  CHECK(result.status == 0);
  CHECK(result.out == "done\n");
  CHECK(contains(result.err, "JVM"));
}

TEST_CASE("the JVM's own checks find nothing, and threads have their Java names") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const Result result = scratch.run("jitprof record -q -- " + jdk.java() + "-Xcheck:jni NamedThreads");
    CHECK(result.status == 0);
    CHECK(result.out + result.err == "");
    const Stacks stacks = exported_stacks(scratch);
    const auto hot_samples_of = [&](std::string_view thread) {
      Stacks own = stacks;
      std::erase_if(own, [&](const SampledStack& stack) { return stack.thread != thread; });
      return samples_in(own, "Hot.");
    };
    const uint64_t before = hot_samples_of("a-name-longer-than-the-kernel-keeps");
    const uint64_t after = hot_samples_of("renamed: grüße-𝒜-past-fifteen-bytes");
    CHECK(before > 0);
    CHECK(after > 0);
    CHECK(before + after == samples_in(stacks, "Hot."));
  }
}

}  // namespace
}  // namespace jitprof::test
