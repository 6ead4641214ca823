#pragma once

// Figures as perf stat prints them. `seconds` is the time since the start, if the figures are an interval's.

#include "counting/figures.h"

namespace jitprof::counting {

/// `subject` is what was counted, such as "'java Main'".
std::string summary_text(const Figures& figures, const std::string& subject);
inline constexpr std::string_view kIntervalHeading = "#           time             counts unit events\n";
std::string interval_text(const Figures& figures, double seconds);

std::string csv_of(const Figures& figures, std::optional<double> seconds, const std::string& separator);
/// An object on each line.
std::string json_of(const Figures& figures, std::optional<double> seconds);

}  // namespace jitprof::counting
