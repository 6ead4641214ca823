#pragma once

#include <functional>

#include "perfdata/recording.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "symbols/resolver.h"

namespace jitprof::profile {

/// The one frame of the stack that stands for system time that could not be sampled.
inline constexpr std::string_view kUnsampledKernel = "[kernel: not sampled]";

/// A sample with all that the recording has of it, for views that need more than the profile keeps.
struct RecordedSample {
  uint32_t event;
  const perfdata::Sample& sample;
  std::span<const symbols::CodeAddress> addresses;  ///< those that its stack was made of, leaf first
  symbols::Resolver& resolver;                      ///< as of the sample's time
};

struct LoadOptions {
  Filter filter;
  symbols::Lines lines = symbols::Lines::kNone;
  /// If not, each library and the kernel is one frame, and no symbol table is read.
  bool names_native_code = true;
  SampleListener on_sample;  ///< cheaper than `visit`
  /// Gets each sample that the filter lets through, in time order.
  std::function<void(const RecordedSample&)> visit;
  bool shows_progress = true;
};

/// Reads and resolves all samples. The profile has each of the recording's events, in order. Throws Error.
Profile load(const perfdata::Recording& recording, const LoadOptions& options);

/// A loaded profile whose dumps and libraries are still open, for views that look at the code itself.
struct OpenProfile {
  OpenProfile(const perfdata::Recording& recording, const LoadOptions& options);

  Profile profile;
  symbols::Resolver resolver;  ///< as of the recording's end
};

}  // namespace jitprof::profile
