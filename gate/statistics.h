#pragma once

#include <optional>
#include <span>
#include <vector>

namespace jitprof::gate {

/// One value for each launch: base's, then head's. One launch is one observation.
struct Series {
  std::vector<double> values;
  size_t base_count = 0;

  std::span<const double> base() const { return std::span(values).first(base_count); }
  std::span<const double> head() const { return std::span(values).subspan(base_count); }
};

double mean(std::span<const double> values);
double median(std::span<const double> values);
double standard_deviation(std::span<const double> values);

/// Head less base, with Student's uncertainty.
struct Difference {
  double estimate = 0;
  double error = 0;
  double degrees_of_freedom = 1;

  /// One-sided bounds that are wrong with the probability `risk`.
  double lower(double risk) const { return estimate - margin(risk); }
  double upper(double risk) const { return estimate + margin(risk); }
  double margin(double risk) const;
  /// The inverse of margin().
  double risk_of(double margin) const;

  /// The factor by which the launches would have to grow for `margin(risk)` to be `wanted`; infinite if none does it.
  double growth_for(double wanted, double risk) const;
};

// Both leave out the share `trim` of the highest launches and of the lowest, as Yuen's test does. A launch in which the
// compiler chose badly or the host stalled is an outlier.

Difference compare_sides(const Series& series, double trim);

/// For sides whose Nth launches ran next to each other, so that the host's drift cancels.
Difference compare_pairs(const Series& series, double trim);

}  // namespace jitprof::gate
