#include <fmt/core.h>

#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

constexpr const char* kViews =
    "jitprof report --stdio -g && jitprof script && jitprof annotate | grep -o '^ *[0-9.]*%'";

/// Runs `command` in the subfolder "there", with no JDK, no debug files, no kernel symbols and no other recorded file.
std::string elsewhere(const Scratch& scratch, const Jdk& jdk, const std::string& command) {
  return scratch.output_of(in_namespaces(fmt::format(
      "set -e; for hidden in {} /usr/lib/debug *.jit home; do [ ! -e $hidden ] || mount -t tmpfs none $hidden; done\n"
      "mount --bind /dev/null /proc/kallsyms; cd there; {}",
      quote(jdk.home), command)));
}

TEST_CASE("an archive gives the same views on a machine with no JDK") {
  SKIP_UNLESS(has_namespaces(), "needs mount namespaces");
  const Jdk& jdk = jdks().front();
  const Scratch scratch;
  scratch.output_of("jitprof record -- " + jdk.java() + "Hot");
  const std::string views = scratch.output_of(kViews);
  REQUIRE(contains(views, "JavaCalls::call_helper"));
  CHECK(scratch.output_of("jitprof buildid-list --missing -H").empty());

  scratch.output_of("mkdir there && cp -r perf.data perf.data.jit there");
  CHECK(contains(elsewhere(scratch, jdk, "jitprof report"), "libjvm.so is missing"));
  CHECK(contains(elsewhere(scratch, jdk, "jitprof buildid-list --missing"), "/libjvm.so\n"));

  scratch.output_of("jitprof archive && rm -r there/* && tar xf perf.data.tar.gz -C there");
  CHECK(elsewhere(scratch, jdk, kViews) == views);
  CHECK(elsewhere(scratch, jdk, "jitprof buildid-list --missing -H").empty());
  CHECK(contains(elsewhere(scratch, jdk, "jitprof inject -j -o jitted && jitprof script -i jitted"), "call_helper"));
  CHECK(contains(scratch.run("jitprof report -i perf.data.tar.gz").err, "with tar xf"));
  CHECK(contains(scratch.run("jitprof archive -o perf.data").err, "is the recording itself"));
  CHECK(contains(scratch.run("jitprof archive -o /dev/full").err, "cannot write /dev/full"));
}

TEST_CASE("an archive of perf's recordings has their dumps, and each library once") {
  SKIP_UNLESS(has_namespaces() && !perfs().empty(), "needs mount namespaces and perf");
  const Jdk& jdk = jdks().front();
  const Scratch scratch;
  for (const char* host : {"a", "b"}) {
    scratch.output_of(
        fmt::format("mkdir -p all/{0} && {1} record -q -k 1 -e cpu-clock -F 499 -g -N --no-bpf-event "
                    "-o all/{0}/perf.data {2} -XX:+PreserveFramePointer -agentpath:$AGENT Hot",
                    host, perfs().front(), jdk.java()));
  }
  const std::string stacks = scratch.output_of("jitprof export -i all");
  REQUIRE(contains(stacks, "Hot."));
  scratch.output_of("mkdir there && jitprof archive all && tar xf recordings.tar.gz -C there");
  CHECK(elsewhere(scratch, jdk, "jitprof export -i .") == stacks);
  CHECK(contains(scratch.output_of("tar tvf recordings.tar.gz"), " link to a/perf.data.jit/archived/library-"));
}

TEST_CASE("buildid-list prints what perf prints") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const Scratch scratch;
  scratch.output_of("jitprof record -- bash -c 'for ((i = 0; i < 30000; ++i)); do :; done' && jitprof report");
  for (const char* options : {"", "-i /bin/bash", "-k"}) {
    const auto words_of = [&](const std::string& program) {
      return scratch.output_of(fmt::format("{} buildid-list {} | sort | xargs", program, options));
    };
    CHECK(words_of("jitprof").size() > 30);
    CHECK(words_of("jitprof") == words_of(perfs().back()));
  }
  CHECK(contains(scratch.output_of("jitprof buildid-list -H"), "/bash\n"));
}

}  // namespace
}  // namespace jitprof::test
