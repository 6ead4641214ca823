// The stacks of recordings that perf made.

#include "tests/support/stacks.h"

#include <fmt/core.h>

#include "tests/support/jdks.h"
#include "tests/support/recording_builder.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

std::string joined(const SampledStack& stack) {
  std::string text;
  for (const std::string& frame : stack.frames) text += frame + ";";
  return text;
}

/// Checks that nearly all samples with the frames `leaf` have the frames `whole`, and a root that is no marker.
void check_stacks(const Scratch& scratch, std::string_view leaf, std::string_view whole) {
  uint64_t all = 0;
  uint64_t right = 0;
  for (const SampledStack& stack : exported_stacks(scratch)) {
    const std::string text = joined(stack);
    if (!text.ends_with(leaf)) continue;
    all += stack.samples;
    if (contains(text, whole) && !text.starts_with("[incomplete")) right += stack.samples;
  }
  CHECK(all >= kFewestHotSamples);
  CHECK(right >= all * 0.9);
}

TEST_CASE("native stacks are whole, by frame pointers and from stack bytes") {
  SKIP_UNLESS(!perfs().empty() && has_program("cc"), "needs perf and cc");
  const Scratch scratch;
  scratch.write("a.c", R"(volatile long sink;
    void leaf(void) { volatile int i; for (i = 0; i < 30000; i++) sink += sink / 3; }
    void middle(int depth) { volatile char pad[500]; if (depth > 0) middle(depth - 1); else leaf(); sink += pad[0]; }
    int main(void) { for (int i = 0; i < 1500; i++) middle(2); })");
  const auto record = [&](const std::string& flags, const std::string& mode) {
    scratch.output_of(fmt::format("cc {} a.c && {}{}{} ./a.out", flags, perfs().front(), kPerfRecord, mode));
  };
  record("-O0", "-g");
  check_stacks(scratch, "leaf;", "main;middle;middle;middle;leaf;");
  record("-O1 -fno-inline -fomit-frame-pointer", "-m 4M --call-graph dwarf");
  check_stacks(scratch, "leaf;", "main;middle;middle;middle;leaf;");

  record("-O1 -fno-inline -fomit-frame-pointer", "--call-graph dwarf,1024");
  const Result cut = scratch.run("jitprof export --format collapsed -o -");
  CHECK(contains(cut.out, "[incomplete: stack too deep];middle;middle;leaf "));
  CHECK(contains(cut.err, "--call-graph dwarf,65528"));
  CHECK(contains(scratch.output_of("rm a.out && jitprof export --format collapsed -o -"),
                 "[incomplete: no unwind rule];[unnamed: a.out is missing] "));
}

TEST_CASE("stack bytes lead through compiled and interpreted Java frames to the thread's start") {
  SKIP_UNLESS(!perfs().empty(), "no perf");
  for (const Jdk& jdk : {jdks().front(), newest_jdk()}) {
    INFO(jdk.home);
    const Scratch scratch;
    scratch.output_of(perfs().front() + kPerfRecord + "-m 8M --call-graph dwarf,16384 " + jdk.java() +
                      "-agentpath:$AGENT -XX:CompileCommand=dontinline,Hot::batch -XX:CompileCommand=exclude,Hot::run "
                      "Hot");
    check_stacks(scratch, "Hot.batch;Hot.mix;", "call_stub;Interpreter;Interpreter;Hot.batch;Hot.mix;");
  }
}

TEST_CASE("stack bytes of another architecture leave the leaf and say why") {
  const Scratch scratch;
  RecordingBuilder recording;
  recording.metadata().features.arch = "aarch64";
  perf_event_attr& attr = recording.metadata().events[0].attr;
  attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = 1;
  attr.sample_stack_user = 8;
  const std::array<uint64_t, 1> word = {0x1010};
  recording.mmap(1, 70, 0x1000, 0x1000, "/gone/app");
  recording.sample({.misc = PERF_RECORD_MISC_USER,
                    .ip = 0x1010,
                    .pid = 70,
                    .tid = 70,
                    .time = 2,
                    .user_registers = {PERF_SAMPLE_REGS_ABI_64, perfdata::Words(word)},
                    .user_stack = perfdata::Words(word).bytes()});
  recording.write(scratch.path("perf.data"));
  CHECK(scratch.output_of("jitprof export --format collapsed -o -") ==
        "[incomplete: not x86-64];[unnamed: app is missing] 1\n");
}

}  // namespace
}  // namespace jitprof::test
