// The agent inside real JVMs on other C libraries. Each test gives a copy of a Java launcher another dynamic loader.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>

#include "tests/support/jdks.h"
#include "tests/support/shell.h"
#include "tests/support/skip.h"

namespace jitprof {
namespace {

using test::contains;

/// Makes jdk/, of links to the JDK's files but for the launcher, which is changed by these options of patchelf.
void relink(const test::Scratch& scratch, const test::Jdk& jdk, const std::string& options) {
  scratch.output_of(fmt::format(
      "home=$(realpath {}) && cp -as \"$home\" jdk && cp --remove-destination \"$home/bin/java\" jdk/bin && "
      "own=$(patchelf --print-rpath jdk/bin/java) && own=${{own//'$ORIGIN'/$home/bin}} && patchelf {} jdk/bin/java",
      test::quote(jdk.home), options));
}

/// Returns the paths of the libraries that the JVM mapped.
std::string record_hello(const test::Scratch& scratch, const test::Jdk& jdk, const std::string& variables) {
  const std::string arguments = jdk.java().substr(jdk.tool("java").size());
  CHECK(contains(
      scratch.output_of(fmt::format("{} jitprof record -- jdk/bin/java {} hello 1000000", variables, arguments)),
      "78498 primes"));
  CHECK(contains(scratch.output_of("jitprof export"), ";hello.main;hello.countPrimes;hello.isPrime "));
  return scratch.output_of("grep -aoE '/[[:print:]]*\\.so' perf.data | sort -u");
}

}  // namespace

TEST_CASE("the agent and the launcher hook need only old symbols, and export only their entry points") {
  const test::Scratch scratch;
  CHECK(contains(scratch.output_of(test::quote(test::source_path("scripts/check-agent")) + " " +
                                   test::quote(test::build_path("."))),
                 " 0 failed"));
}

TEST_CASE("a JVM on glibc 2.17 is recorded") {
  const std::string glibc = test::setting("JITPROF_TEST_OLD_GLIBC");
  SKIP_UNLESS(!glibc.empty() && test::has_program("patchelf"), "needs patchelf and JITPROF_TEST_OLD_GLIBC");
  const std::string loader = glibc + "/ld-2.17.so";
  int tried = 0;
  for (const test::Jdk& jdk : test::jdks()) {
    CAPTURE(jdk.version);
    const test::Scratch scratch;
    relink(scratch, jdk,
           fmt::format("--set-interpreter {} --force-rpath --set-rpath {}:\"$own\"", test::quote(loader),
                       test::quote(glibc)));
    // Debian's JDK needs a newer glibc itself.
    if (scratch.run("jdk/bin/java -version").status != 0) continue;
    ++tried;
    const std::string libraries = record_hello(scratch, jdk, "LD_BIND_NOW=1");
    CHECK(contains(libraries, "/libc-2.17.so"));
    CHECK(!contains(libraries, "/libc.so"));
  }
  SKIP_UNLESS(tried != 0, "needs a JDK that runs on glibc 2.17");
}

// Neither Debian nor conda-forge has a JDK that was built for musl.
TEST_CASE("a JVM on musl gets the agent for musl") {
  const auto jdk = std::ranges::find(test::jdks(), 8, &test::Jdk::version);
  SKIP_UNLESS(jdk != test::jdks().end() && test::has_program("patchelf"), "needs patchelf and JDK 8");
  const test::Scratch scratch;
  SKIP_UNLESS(scratch.run("test -e \"${AGENT%/*}/musl/libprofjvmti.so\"").status == 0, "needs the build for musl");
  // libjvm.so also asks for glibc's loader by name.
  scratch.output_of(
      fmt::format("cp {} ld-linux-x86-64.so.2", test::quote(test::build_path("tests/install/libglibc_names.so"))));
  relink(scratch, *jdk, "--set-interpreter /lib/ld-musl-x86_64.so.1 --add-needed ld-linux-x86-64.so.2");
  const std::string libraries = record_hello(scratch, *jdk, "LD_LIBRARY_PATH=$PWD:$PWD/jdk/jre/lib/amd64/server");
  CHECK(contains(libraries, "/musl/libprofjvmti.so"));
  CHECK(!contains(libraries, test::build_path("libprofjvmti.so")));
}

}  // namespace jitprof
