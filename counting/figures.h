#pragma once

// From readings to the numbers that are printed.

#include "counting/count.h"
#include "recorder/events/event_spec.h"

namespace jitprof::counting {

struct Mean {
  double value = 0;
  /// The standard error of the mean, which is what perf shows.
  double error = 0;

  double error_percent() const { return value == 0 ? 0 : 100 * error / value; }
};

struct Ratio {
  double value = 0;
  std::string unit;  ///< "insn per cycle"; starts with "% " for a share
};

struct Figure {
  std::string event;
  std::string unit;
  std::string cgroup;
  /// "<not supported>" or "<not counted>" if there is no count.
  std::string_view absence;
  Mean count;  ///< in the unit
  bool is_whole_number = true;
  uint64_t running_ns = 0;
  double running_percent = 100;
  std::optional<Ratio> ratio;
  std::optional<ByPart<double>> parts;
};

struct Figures {
  std::vector<Figure> events;
  size_t runs = 0;
  Mean elapsed_seconds;
  double user_seconds = 0;
  double system_seconds = 0;
};

/// There must be a reading. Leaves out optional events that did not open.
Figures figures_of(const std::vector<recorder::EventSpec>& events, const recorder::Scope& scope,
                   const std::vector<Reading>& runs);

}  // namespace jitprof::counting
