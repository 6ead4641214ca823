#include "tests/stacks/recorded.h"

#include <fmt/core.h>

#include <algorithm>

#include "profile/load.h"

namespace jitprof::test {

std::string record_java(const Jdk& jdk, const std::string& record_options) {
  return fmt::format(
      "jitprof record {} -- {} -Xmx64m -XX:CompileCommandFile={} -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames "
      "-Djdk.virtualThreadScheduler.parallelism=1 ",
      record_options, jdk.java(), quote(source_path("tests/java/compile-commands.txt")));
}

std::string known_points() { return " KnownPoints " + quote(build_path("tests/stacks/libnatives.so")); }

Recorded::Recorded(const Scratch& scratch)
    : profile(profile::load(perfdata::Recording(scratch.path("perf.data")),
                            {.lines = symbols::Lines::kJit,
                             .on_sample = [this](const profile::TimedSample& sample) { samples.push_back(sample); },
                             .shows_progress = false})) {}

Frames Recorded::frames_of(const profile::Tally& tally) const {
  Frames frames;
  for (profile::StackId stack = tally.stack; stack != profile::kNoStack; stack = profile.stacks[stack].caller) {
    frames.push_back(profile.leaf_of(stack));
  }
  return frames;
}

bool has_kernel_samples(const Scratch& scratch) {
  return !contains(scratch.output_of("jitprof export --weight"), profile::kUnsampledKernel);
}

bool is_java(const symbols::Frame& frame) { return frame.kind <= symbols::FrameKind::kJniWrapper; }

bool has_frame(const Frames& frames, std::string_view name_part) {
  return std::ranges::any_of(frames, [&](const symbols::Frame& frame) { return contains(frame.name, name_part); });
}

bool is_whole(const Frames& frames) { return contains(frames.back().library, "/libc.so"); }

std::string describe(const Frames& frames) {
  std::string text;
  for (const symbols::Frame& frame : frames) text += fmt::format("{}:{} < ", frame.name, frame.line);
  return text;
}

}  // namespace jitprof::test
