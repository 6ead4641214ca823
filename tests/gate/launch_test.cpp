// The gate on real launches. How small a change it sees depends on the machine, and is the benchmark's to say.

#include <fmt/core.h>

#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

std::string work(const std::string& arguments) {
  return quote(newest_jdk().java() + "-XX:TieredStopAtLevel=1 Work " + arguments);
}

std::string from_json(const Scratch& scratch, const std::string& expression) {
  return scratch.output_of(
      fmt::format("python3 -c 'import json; j = json.load(open(\"v.json\")); print({})'", expression));
}

/// A shell command that detaches a process and writes its id into the file "daemon".
constexpr const char* kStartDaemon = "setsid sleep 100 & echo $! > daemon; ";

void check_daemon_is_gone(const Scratch& scratch) {
  CHECK(scratch.run("test -s daemon && ! kill -0 $(cat daemon)").status == 0);
}

}  // namespace

TEST_CASE("a benchmark that runs for a fixed time is judged by its count, and never passes without one") {
  const Scratch scratch;
  const std::string gate =
      fmt::format("jitprof gate --json v.json -F 4000 --base {} --head {} ", work("1 99999 300"), work("16 99999 300"));
  const Result counted = scratch.run(gate + "--runs 6 --work-pattern '(\\d+) jobs'");
  CHECK_MESSAGE(counted.status == 1, counted.out, counted.err);
  CHECK(from_json(scratch, R"(j["verdict"], "Work.heavy" in [r["method"] for r in j["regressions"]])") ==
        "regression True\n");
  CHECK_FALSE(contains(counted.out + counted.err, " jobs"));

  // Kept recordings give the same verdict, also as two sets in another place.
  CHECK(scratch.run("jitprof gate --judge jitprof-gate").out == counted.out);
  const std::string moved =
      scratch.run("mv jitprof-gate/* .; jitprof gate --base-recordings base --head-recordings head").out;
  const auto table_of = [](const std::string& text) { return text.substr(0, text.rfind("\n\n")); };
  CHECK(table_of(moved) == table_of(counted.out));

  const Result uncounted = scratch.run(
      fmt::format("jitprof gate --runs 3 -F 4000 --base {} --head {}", work("1 99999 800"), work("1 99999 800")));
  CHECK_MESSAGE(uncounted.status == 3, uncounted.out, uncounted.err);
  CHECK(contains(uncounted.out, "one launch is the unit"));
  CHECK(scratch.run("test -d jitprof-gate.old").status == 0);
}

TEST_CASE("-e alloc judges bytes, in three launches a side") {
  const Scratch scratch;
  const auto program = [](int rounds) {
    return quote(fmt::format("{}Allocations {}; echo 1 job", newest_jdk().java(), rounds));
  };
  const Result result = scratch.run(
      fmt::format("jitprof gate -e alloc --json v.json --flame page.html --work-pattern '(1) job' --base {} --head {}",
                  program(20), program(30)));
  CHECK_MESSAGE(result.status == 1, result.out, result.err);
  const std::string label = "Heap memory per unit of work: ";
  REQUIRE(contains(result.out, label));
  CHECK(std::stod(result.out.substr(result.out.find(label) + label.size())) == doctest::Approx(208).epsilon(0.05));
  CHECK(from_json(
            scratch,
            R"(*[(b["launches"], round(b["bytes"] / 1e8)) for b in map(j["benchmarks"][0].get, ["base", "head"])])") ==
        "(3, 2) (3, 3)\n");
  CHECK(contains(scratch.read("page.html"), R"("unit":"bytes")"));
}

TEST_CASE("without perf events, each side gets twenty launches") {
  const Scratch scratch;
  scratch.run(quote(build_path("bench/without_perf_events")) + " jitprof gate --base true --head true");
  CHECK(scratch.output_of("ls jitprof-gate/head/*.data | wc -l") == "20\n");
}

TEST_CASE("a command that runs by the clock is asked for a count, and too few samples are no pass") {
  const Scratch scratch;
  // With so little CPU time, a busy machine can make one side of three launches dearer.
  const Result result =
      scratch.run("jitprof gate --runs 3 --min-total 99999 --min-share 99999 --base 'sleep 0.3' --head 'sleep 0.3'");
  CHECK(result.status == 3);
  CHECK(contains(result.out, "--work-pattern or --work-file"));
  CHECK(contains(result.out, "samples, and 200 are needed"));
}

TEST_CASE("recordings of a command that failed are no pass, and an error leaves no earlier verdict") {
  const Scratch scratch;
  scratch.run("mkdir a; for n in 1 2 3; do jitprof record -e cpu-clock -o a/$n.data false; done");
  CHECK(contains(scratch.run("jitprof gate --base-recordings a --head-recordings a --json v.json").out,
                 "failed or was stopped"));
  CHECK(scratch.run("jitprof gate --base false --head false --json v.json; test -e v.json").status == 1);
  CHECK(scratch.run("jitprof gate --base 'touch ran' --head 'touch ran' --junit no/v.xml; test -e ran").status == 1);
}

TEST_CASE("a count can come from a file, which each launch must write") {
  const Scratch scratch;
  scratch.run(
      "jitprof gate --runs 3 --json v.json --work-file n --base 'echo 5 > n; sleep 0.02' --head 'echo 5 > n; sleep "
      "0.02'");
  CHECK(from_json(scratch, R"(j["benchmarks"][0]["unit"])") == "work\n");
  const Result stale = scratch.run("jitprof gate --runs 3 --work-file n --base true --head true");
  CHECK(stale.status == 2);
  CHECK(contains(stale.err, "did not write n"));
}

TEST_CASE("a failure, a time-out and Ctrl-C are errors that leave nothing running") {
  const Scratch scratch;
  const auto gate = [](const std::string& rest) {
    return fmt::format("jitprof gate --base {0} --head {0}", quote(kStartDaemon + rest));
  };
  Result result;
  SUBCASE("failure") {
    result = scratch.run(gate("echo out of luck; exit 7"));
    CHECK(contains(result.err, "failed with status 7"));
    CHECK(contains(result.err, "| out of luck"));
  }
  SUBCASE("time-out") {
    result = scratch.run(gate("sleep 100") + " --timeout 1");
    CHECK(contains(result.err, "did not end within 1 s"));
  }
  SUBCASE("Ctrl-C") {
    result = scratch.run(gate("sleep 100") + " &\n" + await("test -s daemon") + "kill -INT $!; wait $!");
    CHECK(contains(result.err, "interrupted"));
  }
  CHECK(result.status == 2);
  check_daemon_is_gone(scratch);
}

TEST_CASE("the gate refuses other people's folders, different events and too few recordings") {
  const Scratch scratch;
  scratch.write("mine/notes", "keep");
  CHECK(contains(scratch.run("jitprof gate -o mine --base true --head true").err, "not the gate's"));
  scratch.output_of(
      "mkdir a b; for n in 1 2 3; do jitprof record -e cpu-clock -o a/$n.data true; jitprof record -e task-clock -o "
      "b/$n.data true; done");
  const Result different = scratch.run("jitprof gate --base-recordings a --head-recordings b");
  CHECK(different.status == 2);
  CHECK(contains(different.err, "task-clock"));
  CHECK(contains(scratch.run("jitprof gate --base-recordings a/1.data --head-recordings a").err, "3 or more"));
}

TEST_CASE("a service is judged per request in its loaded window, and is stopped") {
  SKIP_UNLESS(has_program("wrk") && has_program("curl"), "needs wrk and curl");
  const Scratch scratch;
  const std::string port = scratch.output_of(
      R"(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1], end="")')");
  const std::string url = fmt::format("http://127.0.0.1:{}/", port);
  const std::string shop = quote(fmt::format("{}{}Shop {}", kStartDaemon, newest_jdk().java(), port));
  const Result result =
      scratch.run(fmt::format("jitprof gate --runs 3 --json v.json --base {0} --head {0} --ready 'curl -fs {1}' "
                              "--warm-up 'curl -fs {1}' --load 'wrk -t1 -c2 -d1 {1}'",
                              shop, url));
  CHECK_MESSAGE((result.status == 0 || result.status == 3), result.out, result.err);
  CHECK(from_json(scratch, R"(j["benchmarks"][0]["unit"], j["benchmarks"][0]["methods_judged"] > 10)") ==
        "work True\n");
  const std::string requests =
      scratch.output_of(R"(awk '/requests in/ { printf "%s", $1 }' jitprof-gate/base/001.log)");
  CHECK(contains(scratch.read("jitprof-gate/base/001.data.jit/launch.json"), fmt::format("\"work\": {}.0", requests)));
  CHECK(scratch.run("curl -fs " + url).status != 0);
  check_daemon_is_gone(scratch);
}

}  // namespace jitprof::test
