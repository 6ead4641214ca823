#pragma once

#include <functional>

#include "jitdump/summary.h"
#include "perfdata/recording.h"
#include "profile/builder.h"
#include "profile/machines.h"
#include "symbols/resolver.h"

namespace jitprof::profile {

/// The one frame of the stack that stands for system time that could not be sampled.
inline constexpr std::string_view kUnsampledKernel = "[kernel: not sampled]";

/// Ends the name of the event that counts the objects of an event in bytes.
inline constexpr std::string_view kObjectsSuffix = "-objects";

/// A recording that is part of a profile.
struct Source {
  const perfdata::Recording& recording;
  Machine machine;
  std::unique_ptr<symbols::Resolver> resolver;  ///< as of the latest record that was read
};

/// A sample with all that the recording has of it, for views that need more than the profile keeps.
struct RecordedSample {
  uint32_t event;          ///< in the recording
  uint32_t profile_event;  ///< in the profile
  uint64_t profile_time;
  const perfdata::Sample& sample;
  std::span<const symbols::CodeAddress> addresses;  ///< those that its stack was made of, leaf first
  /// Samples with the same number have the same addresses after the leaf, with the same meanings. Numbers count up
  /// from 1; 0 says nothing.
  uint32_t callers_number;
  bool repeats_leaf;  ///< the leaf too is that of the latest sample with this number
  const perfdata::Recording& recording;
  std::string_view host;        ///< empty unless the profile has several
  symbols::Resolver& resolver;  ///< as of the sample's time
};

struct LoadOptions {
  Filter filter;
  symbols::Lines lines = symbols::Lines::kNone;
  /// If not, each library and the kernel is one frame, and no symbol table is read.
  bool names_native_code = true;
  /// If not, the profile has one thread for each host, and its size does not grow with their number.
  bool keeps_threads = true;
  /// Each recording's dumps stay open, for views that look at the code itself.
  bool keeps_code = false;
  /// Recordings that overlap in time are read side by side, so that all samples come in time order.
  bool interleaves = false;
  /// Adds the events that count objects, such as alloc-objects, though the filter does not name them. Each of their
  /// tallies then follows its twin in bytes.
  bool counts_objects = false;
  SampleListener on_sample;  ///< cheaper than `visit`
  /// Gets each sample that the filter lets through, each recording's in time order.
  std::function<void(const RecordedSample&)> visit;
  bool shows_progress = true;
};

/// A profile to which recordings can be added. Symbol tables are read once for all of them.
class OpenProfile {
 public:
  explicit OpenProfile(LoadOptions options);

  /// Reads and resolves all samples, oldest recording first. Events join those of the same name, and times are put on
  /// the clock of the first recording. With `keeps_code`, the recordings must outlive this object. Throws Error.
  void add(perfdata::Recordings recordings);

  /// Keeps the frames and symbol tables, for a view that takes in recordings without end.
  void forget_samples() { builder_.forget_samples(); }

  /// With `keeps_code`, all that were added; otherwise the latest. One is usable only while its recording is open.
  const std::vector<Source>& sources() const { return sources_; }

  Profile profile;

 private:
  friend class RecordingReader;

  void keep(Source source);

  LoadOptions options_;
  symbols::SymbolStore symbols_;
  Builder builder_;
  Machines machines_;
  std::optional<uint64_t> first_time_;
  uint32_t latest_callers_number_ = 0;
  std::vector<Source> sources_;
};

/// Each event of a single recording has the same number in the profile. Throws Error.
Profile load(perfdata::Recordings recordings, const LoadOptions& options);
inline Profile load(const perfdata::Recording& recording, const LoadOptions& options) {
  return load({&recording, 1}, options);
}

/// For a command that ends soon: the profile is never freed, which piece by piece takes 7% of `flame`'s time on javac.
/// Add no more recordings to it.
OpenProfile& load_until_exit(perfdata::Recordings recordings, const LoadOptions& options);

}  // namespace jitprof::profile
