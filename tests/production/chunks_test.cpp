#include <doctest/doctest.h>

#include <tuple>

#include "base/text.h"
#include "tests/production/service.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

constexpr const char* kListChunks = "ls -d perf.data.*[0-9] 2>/dev/null";

std::vector<std::string> chunks_in(const Scratch& scratch) {
  const std::string listing = scratch.run(kListChunks).out;
  const std::vector<std::string_view> names = split(listing, "\n");
  return {names.begin(), names.end()};
}

/// Cuts that many chunks of $RECORDER, which log their names when they are finished.
std::string cut_chunks(int count) {
  return await(kListChunks + std::string(" >/dev/null")) + "touch log; for i in $(seq " + std::to_string(count) +
         "); do sleep 0.25; kill -USR2 $RECORDER\n" + await("[ $(wc -l <log) = $i ]") + "done; sleep 0.25\n";
}

constexpr const char* kRecordChunks = "jitprof record -F 999 --switch-output --switch-command 'echo \"$1\" >>log' ";

TEST_CASE("each chunk stands alone, and the command gets each") {
  const Scratch scratch;
  SUBCASE("attached") {
    scratch.output_of(start_service(jdks().front().java()) + kRecordChunks + "-p $JVM & RECORDER=$!\n" + cut_chunks(2) +
                      kStopService + " && wait $RECORDER");
  }
  SUBCASE("launched") {
    scratch.output_of(kRecordChunks + newest_jdk().java() + "Service & RECORDER=$!\n" + await("[ -e ready ]") +
                      cut_chunks(2) + "touch stop; wait $RECORDER");
  }
  SUBCASE("with timers") {
    scratch.output_of(without_perf_events() + kRecordChunks + newest_jdk().java() + "Service & RECORDER=$!\n" +
                      await("[ -e ready ]") + cut_chunks(2) + "touch stop; wait $RECORDER");
  }
  const std::vector<std::string> chunks = chunks_in(scratch);
  REQUIRE(chunks.size() == 3);
  CHECK(scratch.read("log") == scratch.output_of(kListChunks));
  const uint64_t together = samples_in(exported_stacks(scratch, "perf.data.*"));
  uint64_t apart = 0;
  for (const std::string& chunk : chunks) {
    const Scratch elsewhere;
    elsewhere.output_of("mv " + quote(scratch.path(chunk)) + " " + quote(scratch.path(chunk + ".jit")) + " .");
    const Stacks stacks = exported_stacks(elsewhere, chunk);
    check_worker(stacks);
    apart += samples_in(stacks);
  }
  CHECK(apart == together);
}

TEST_CASE("only the newest chunks are kept, and no file of another recording is touched") {
  const Scratch scratch;
  scratch.write("perf.data.0000", "an earlier chunk");
  std::string cap;
  size_t kept = 0;
  SUBCASE("by count") { std::tie(cap, kept) = std::pair("--switch-max-files 2", 2); }
  SUBCASE("by size") { std::tie(cap, kept) = std::pair("--switch-max-size 1B", 1); }
  scratch.output_of("touch log; " + (kRecordChunks + cap) + " -- sh -c 'until [ $(wc -l <log) -ge 3 ]; do " +
                    "kill -USR2 $PPID; sleep 0.1; done'");
  const std::vector<std::string> chunks = chunks_in(scratch);
  REQUIRE(chunks.size() == kept + 1);
  CHECK(chunks.front() == "perf.data.0000");
  CHECK(scratch.read("log").ends_with(chunks.back() + "\n"));
  CHECK(scratch.output_of("ls -d perf.data.*.jit | wc -l") == std::to_string(kept) + "\n");
}

TEST_CASE("chunks are cut by time") {
  const Scratch scratch;
  scratch.output_of(
      "jitprof record --switch-output=1s -- sh -c 'until [ $(ls -d perf.data.*.jit | wc -l) = 2 ]; do sleep 0.05; "
      "done'");
  CHECK(chunks_in(scratch).size() == 2);
}

TEST_CASE("bad chunk options are refused") {
  for (const char* options : {"--switch-output=10", "--switch-output=0s", "--switch-max-files 3",
                              "--switch-output=1s --switch-max-size lots", "--switch-output=1s --switch-max-files 0"}) {
    const Result result = Scratch().run(std::string("jitprof record ") + options + " -- true");
    CHECK(result.status == 125);
    CHECK_MESSAGE(contains(result.err, "--switch"), result.err);
  }
}

}  // namespace
}  // namespace jitprof::test
