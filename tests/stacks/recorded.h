#pragma once

// A real JVM's recording, with each frame's line and kind.

#include "profile/profile.h"
#include "tests/support/jdks.h"
#include "tests/support/shell.h"

namespace jitprof::test {

/// Leaf first.
using Frames = std::vector<symbols::Frame>;

// Options for record. With a shorter copy, the ring holds more while a busy machine keeps the recorder waiting.
inline constexpr const char* kUserOnly = "-e cpu-clock:u -F 2000 --call-graph dwarf,32768";
inline constexpr const char* kWithKernel = "-e cpu-clock -F 2000 --call-graph dwarf,32768";

/// Starts a recorded command that ends with a JVM's options. Compile commands apply, and one carrier runs all virtual
/// threads.
std::string record_java(const Jdk& jdk, const std::string& record_options);
/// The class and its first argument.
std::string known_points();

class Recorded {
 public:
  /// Of perf.data.
  explicit Recorded(const Scratch& scratch);

  Frames frames_of(const profile::Tally& tally) const;
  const std::string& thread_of(const profile::Tally& tally) const { return profile.threads[tally.thread].name; }

  std::vector<profile::TimedSample> samples;
  profile::Profile profile;
};

bool has_kernel_samples(const Scratch& scratch);

bool is_java(const symbols::Frame& frame);
bool has_frame(const Frames& frames, std::string_view name_part);
/// Whether it ends in the C library's start of a thread.
bool is_whole(const Frames& frames);
std::string describe(const Frames& frames);

}  // namespace jitprof::test
