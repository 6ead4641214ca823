#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symbols/frame.h"

namespace jitprof::profile {

struct Moment {
  uint64_t ns = 0;
  bool is_relative = false;  ///< to the first sample, rather than on the recording's clock

  uint64_t on_clock(uint64_t first_sample) const { return is_relative ? first_sample + ns : ns; }
};

struct TimeRange {
  Moment start;
  Moment stop = {UINT64_MAX};
};

/// Reads "START,STOP" in seconds. Either may be empty, and "+" makes one relative. Throws Error.
TimeRange parse_time_range(const std::string& text);

/// The samples that a view shows. An empty list lets all through; names may hold the shell's wildcards.
struct Filter {
  // These two bound the profile: its totals leave out the rest.
  TimeRange time;
  std::vector<std::string> events;

  std::vector<uint32_t> pids;
  std::vector<uint32_t> tids;
  std::vector<std::string> thread_names;
  /// A sample needs one frame that is in both lists, and tables have rows for such frames only.
  std::vector<std::string> libraries;
  std::vector<std::string> symbols;
  /// A sample needs one frame with one of these somewhere in its name.
  std::vector<std::string> methods;
  /// Leaves out the samples of wall in which a thread waits for work.
  bool hides_idle = false;
  /// The frames that those lists are matched against, and that the view shows.
  symbols::Scopes scopes = symbols::Scopes::kRepaired;

  bool chooses_threads() const { return !pids.empty() || !tids.empty() || !thread_names.empty(); }
  bool chooses_frames() const { return !libraries.empty() || !symbols.empty() || !methods.empty() || hides_idle; }
  bool selects_event(std::string_view name) const;
  bool selects_thread(uint32_t pid, uint32_t tid, std::string_view name) const;
  bool selects_frame(const symbols::Frame& frame) const;
  bool selects_method(const symbols::Frame& frame) const;
};

}  // namespace jitprof::profile
