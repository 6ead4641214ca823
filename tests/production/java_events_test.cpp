// -e alloc and -e lock, on programs that print their own true split.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "tests/production/service.h"

namespace jitprof::test {
namespace {

using Amounts = std::map<std::string, double>;

constexpr const char* kAllocations = "-Xmx256m Allocations 40";
/// With the interval that the tests use, that is 8,000 samples.
constexpr const char* kAlloc = "alloc --alloc-interval 32K";
constexpr const char* kContention = "Contention 400 300";

/// Fails for any other line, such as a warning of the JVM's.
Amounts truth_in(const std::string& output) {
  Amounts truth;
  for (const std::string_view line : split(output, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    REQUIRE_MESSAGE(words.size() == 2, line);
    truth[std::string(words[0])] = std::stod(std::string(words[1]));
  }
  return truth;
}

Stacks stacks_of(const Scratch& scratch, const std::string& event) {
  return exported_stacks(scratch, "perf.data", "--event " + event);
}

double weight_under(const Stacks& stacks, std::string_view frame) {
  double sum = 0;
  for (const SampledStack& stack : stacks) {
    if (std::ranges::count(stack.frames, frame) != 0) sum += static_cast<double>(stack.samples);
  }
  return sum;
}

/// Of the stacks that end in these two frames.
double weight_at(const Stacks& stacks, std::string_view method, std::string_view type) {
  double sum = 0;
  for (const SampledStack& stack : stacks) {
    if (stack.frames.back() == type && stack.frames.rbegin()[1] == method) sum += static_cast<double>(stack.samples);
  }
  return sum;
}

void check_split(const Stacks& stacks, const Amounts& truth, double tolerance) {
  double true_total = 0;
  double total = 0;
  for (const auto& [method, amount] : truth) {
    true_total += amount;
    total += weight_under(stacks, method);
  }
  REQUIRE(total > 0);
  CHECK(std::abs(total / true_total - 1) < 2 * tolerance);
  for (const auto& entry : truth) {
    CAPTURE(entry.first);
    CHECK(std::abs(weight_under(stacks, entry.first) / total - entry.second / true_total) < tolerance);
  }
  for (const SampledStack& stack : stacks) CHECK_FALSE(stack.frames.front().starts_with("[incomplete"));
}

void check_allocations(const Scratch& scratch) {
  const Stacks stacks = stacks_of(scratch, "alloc");
  check_split(stacks, truth_in(scratch.read("out")), 0.03);
  for (const auto& [method, type] : {std::pair("Allocations.small", "Allocations$Point"),
                                     {"Allocations.medium", "java.lang.String[]"},
                                     {"Allocations.huge", "byte[]"}}) {
    CHECK(weight_at(stacks, method, type) > 0.99 * weight_under(stacks, method));
  }
}

// The program's clock also counts the time in which a thread spins or is descheduled before it waits.
void check_locks(const Scratch& scratch) {
  const Stacks stacks = stacks_of(scratch, "lock");
  check_split(stacks, truth_in(scratch.read("out")), 0.1);
  CHECK(weight_at(stacks, "Contention.monitor", "Contention$Account") > 0);
  CHECK(weight_under(stacks, "java.util.concurrent.locks.ReentrantLock$FairSync") > 0);
  for (const SampledStack& stack : stacks) {
    CHECK_FALSE(contains(stack.frames.back(), "ConditionObject"));
    CHECK_FALSE(contains(stack.frames.back(), "CountDownLatch"));
  }
}

std::string start_with_cues(const Jdk& jdk, const std::string& program) {
  return fmt::format("{} -Dcues=true {} >out 2>err & JVM=$!\n{}", jdk.java(), program,
                     await("[ -e ready ] || ! kill -0 $JVM"));
}

/// Ends a record command: it lasts for the program's work.
std::string during_work() { return " -p $JVM -- sh -c " + quote("touch go; " + await("[ -e done ]")); }

TEST_CASE("allocations of all sizes get their true share, with the class on the method") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const Result result =
        scratch.run(fmt::format("jitprof record -e {} -- {}{} >out", kAlloc, jdk.java(), kAllocations));
    CHECK(result.status == 0);
    CHECK(contains(result.err, "needs JDK 11 or later") == (jdk.version < 11));
    if (jdk.version < 11) continue;
    check_allocations(scratch);
    // Escape analysis has removed most of its 25 MB.
    CHECK(truth_in(scratch.read("out"))["Allocations.notEscaping"] < 25e6);
    const Stacks objects = stacks_of(scratch, "alloc-objects");
    CHECK(weight_under(objects, "Allocations.small") == doctest::Approx(40 * 125'000).epsilon(0.1));
    CHECK(weight_at(objects, "Allocations.huge", "byte[]") == doctest::Approx(40).epsilon(0.1));
  }
}

TEST_CASE("waits for monitors and locks get their true share after an attach, and idle threads none") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const Result result =
        scratch.run(start_with_cues(jdk, kContention) + "jitprof record -e lock" + during_work() + kStopService);
    REQUIRE_MESSAGE(result.status == 0, result.err);
    CHECK(contains(result.err, "slows virtual threads") == (jdk.version >= 21));
    check_locks(scratch);
  }
}

TEST_CASE("both work beside CPU samples, also where perf_event_open is refused, and perf opens the file") {
  for (const std::string& launcher : {std::string(), without_perf_events()}) {
    CAPTURE(launcher);
    const Scratch scratch;
    scratch.output_of(fmt::format("{}jitprof record -e lock,cpu-clock,alloc -- {}{} >out", launcher,
                                  newest_jdk().java(), kContention));
    check_locks(scratch);
    CHECK(samples_in(stacks_of(scratch, "cpu-clock")) > 0);
    CHECK(contains(scratch.output_of("jitprof report --event lock"), " s of waiting"));

    scratch.output_of(start_with_cues(jdks().front(), kAllocations) + launcher + "jitprof record -e " + kAlloc +
                      during_work() + kStopService);
    check_allocations(scratch);
    const std::string bytes = std::to_string(samples_in(stacks_of(scratch, "alloc")));
    for (const std::string& perf : perfs()) {
      CHECK(contains(scratch.output_of(perf + " report --stdio -g none"), "Event count (approx.): " + bytes));
    }
    CHECK(contains(scratch.output_of("jitprof diff perf.data perf.data"), " MB"));
    const std::string pprof = scratch.output_of("jitprof export --format pprof | zcat");
    CHECK((contains(pprof, "alloc_objects") && contains(pprof, "alloc_space")));
  }
}

TEST_CASE("--live keeps the leak and drops the garbage") {
  for (const Jdk& jdk : jdks()) {
    if (jdk.version < 11) continue;
    CAPTURE(jdk.version);
    const Scratch scratch;
    scratch.output_of(fmt::format("jitprof record --live -e {} -- {}{} >out", kAlloc, jdk.java(), kAllocations));
    const Stacks stacks = stacks_of(scratch, "live");
    const double leaked = weight_at(stacks, "Allocations.leak", "Allocations$Leak");
    CHECK(leaked > 0);
    // JDK 11 picks too few of the objects that come right after a huge one.
    if (jdk.version > 11) CHECK(leaked == doctest::Approx(40 * 1000 * 128).epsilon(0.4));
    CHECK(weight_under(stacks, "Allocations.medium") + weight_under(stacks, "Allocations.large") == 0);
  }
}

TEST_CASE("a threshold leaves out the shorter waits") {
  const Scratch scratch;
  scratch.output_of(
      fmt::format("jitprof record -e lock --lock-threshold 20ms -- {}Contention 100 7000", jdks().front().java()));
  const std::string periods = scratch.output_of("jitprof script -F period -G");
  CHECK_FALSE(periods.empty());
  for (const std::string_view period : split(periods, " \n")) CHECK(std::stod(std::string(period)) >= 20e6);
}

TEST_CASE("a killed recorder leaves the JVM well, and the next one gets its own orders") {
  const Scratch scratch;
  const Result result =
      scratch.run(start_with_cues(jdks().front(), kContention) +
                  "jitprof record -e alloc,lock --live -o first.data -p $JVM -- sh -c 'touch attached; exec sleep 2' & "
                  "RECORDER=$!\n" +
                  await("[ -e attached ]") + "kill -9 $RECORDER; wait $RECORDER; jitprof record -e lock" +
                  during_work() + kStopService);
  REQUIRE_MESSAGE(result.status == 0, result.err);
  check_locks(scratch);
}

TEST_CASE("a stopped recorder costs samples, which are counted") {
  const Scratch scratch;
  const Result result = scratch.run(
      start_with_cues(jdks().front(), kAllocations) + "jitprof record -e alloc --alloc-interval 1K -p $JVM -- sh -c " +
      quote("kill -STOP $PPID; touch go; " + await("[ -e done ]") + "kill -CONT $PPID") + kStopService);
  CHECK(result.status == 0);
  CHECK_MESSAGE(contains(result.err, "samples were lost"), result.err);
}

TEST_CASE("options that cannot work are refused with the reason") {
  for (const auto& [options, reason] : {std::pair("-e alloc --agent never", "needs the agent"),
                                        {"-e lock -a", "whole JVMs"},
                                        {"-e lock --live", "Add -e alloc"},
                                        {"-e alloc --live --switch-output 1s", "no chunk"},
                                        {"-e alloc --alloc-interval 12", "from 1K to 1G"},
                                        {"-e lock --lock-threshold 1.5", "such as 100us"},
                                        {"-e alloc -p $$", "is no JVM"}}) {
    const Result result = Scratch().run(fmt::format("jitprof record {} -- true; exit $?", options));
    CHECK(result.status == 125);
    CHECK_MESSAGE(contains(result.err, reason), result.err);
  }
}

}  // namespace
}  // namespace jitprof::test
