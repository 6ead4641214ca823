// Right names while classes come and go. JITPROF_CHURN_CLASSES and JITPROF_CHURN_OPTIONS make it longer or different.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "jitdump/dump_reader.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

constexpr const char* kSmallCache = "-XX:ReservedCodeCacheSize=3m";

struct Verdict {
  uint64_t right = 0;
  uint64_t wrong = 0;
  uint64_t unnamed = 0;
  std::string faults;
};

/// Beside its generated class, a thread named after one runs only the harness and Thread.setName.
bool is_foreign_java(const std::string& frame) {
  return (frame.starts_with("java.") || frame.starts_with("jdk.") || frame.starts_with("sun.")) &&
         !frame.starts_with("java.lang.Thread.") && !frame.starts_with("java.lang.System.");
}

/// perf prints an address. A small one is an offset in a library, such as the vdso.
bool is_unnamed_jit_code(const std::string& frame) {
  if (frame.starts_with("0x")) return !frame.starts_with("0x00000000");
  return frame.starts_with("[unnamed: ") && (contains(frame, "code") || contains(frame, "agent"));
}

Verdict judge(const Stacks& stacks) {
  Verdict verdict;
  for (const SampledStack& stack : stacks) {
    const std::string& leaf = stack.frames.back();
    const bool runs_generated = stack.thread.starts_with("Gen");
    const bool is_other_class = leaf.ends_with(".applyAsLong") && !leaf.starts_with(stack.thread + ".");
    if (is_other_class || (runs_generated && is_foreign_java(leaf))) {
      verdict.wrong += stack.samples;
    } else if (runs_generated && is_unnamed_jit_code(leaf)) {
      verdict.unnamed += stack.samples;
    } else {
      verdict.right += leaf.starts_with(stack.thread + ".") ? stack.samples : 0;
      continue;
    }
    if (verdict.faults.size() < 1000) verdict.faults += fmt::format("{} in {}\n", leaf, stack.thread);
  }
  return verdict;
}

void check_names(const std::string& reader, const Stacks& stacks) {
  const Verdict verdict = judge(stacks);
  INFO(reader, "\n", verdict.faults);
  CHECK(verdict.right >= 100);
  CHECK(verdict.wrong == 0);
  CHECK(verdict.unnamed <= 1 + verdict.right / 1000);
}

/// How many generated methods lay where another had been.
size_t reused_addresses(const Scratch& scratch) {
  const std::string bytes = scratch.output_of("cat perf.data.jit/*.dump");
  std::set<uint64_t> seen;
  return std::ranges::count_if(jitdump::parse_dump(bytes_of(bytes), "dump").loads, [&](const auto& load) {
    return load.name.starts_with("Gen") && !seen.insert(load.address).second;
  });
}

void record_churn(const Scratch& scratch, const Jdk& jdk, const std::string& options, int garbage_kilobytes = 0,
                  const char* record_options = "") {
  scratch.output_of(
      fmt::format("jitprof record -e cpu-clock:u -F 2000 {} -- {} -Xbatch -XX:TieredStopAtLevel=1 -Xmx64m {} "
                  "{} Churn {} {}",
                  record_options, jdk.java(), options, setting("JITPROF_CHURN_OPTIONS", "-XX:+UseSerialGC"),
                  setting("JITPROF_CHURN_CLASSES", "1000"), garbage_kilobytes));
}

void check_all_readers(const Scratch& scratch) {
  check_names("our export", exported_stacks(scratch));
  scratch.output_of("jitprof inject -j -o jitted");
  for (const std::string& perf : perfs()) check_names(perf, perf_leaves(scratch, perf, "jitted"));
}

TEST_CASE("no sample gets another method's name while addresses are reused") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    record_churn(scratch, jdk, kSmallCache);
    CHECK(reused_addresses(scratch) >= 100);
    check_all_readers(scratch);
  }
}

TEST_CASE("nor when the recorder reads the code itself, as it does for chunks") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    record_churn(scratch, jdk, kSmallCache, 0, "--switch-output signal");
    const Verdict verdict = judge(exported_stacks(scratch, "perf.data.*"));
    INFO(verdict.faults);
    CHECK(verdict.wrong == 0);
    CHECK(verdict.right >= 20);
  }
}

TEST_CASE("nor when later pauses overtake the events") {
  SKIP_UNLESS(newest_jdk().version >= 20, "needs a JDK whose collector frees code");
  const Scratch scratch;
  const std::string slow_agent = quote(build_path("tests/flows/libslowagent.so"));
  record_churn(scratch, newest_jdk(), fmt::format("{} -Xmn2m -agentpath:{}", kSmallCache, slow_agent), 1000);
  CHECK(reused_addresses(scratch) >= 100);
  CHECK(judge(exported_stacks(scratch)).wrong == 0);
}

// Each step is a new mapping, which hides the images under it unless inject maps them again.
TEST_CASE("a growing code cache loses no names") {
  const Scratch scratch;
  record_churn(scratch, jdks().front(),
               "-XX:+DisableExplicitGC -XX:InitialCodeCacheSize=512k -XX:CodeCacheExpansionSize=32k");
  CHECK(std::stoi(scratch.output_of("grep -ao //anon perf.data | wc -l")) >= 20);
  check_all_readers(scratch);
}

}  // namespace
}  // namespace jitprof::test
