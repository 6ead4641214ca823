#include "gate/statistics.h"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <numeric>

namespace jitprof::gate {
namespace {

struct Center {
  double value;
  double variance;  ///< of `value`
  double degrees_of_freedom;
};

Center trimmed_mean(std::span<const double> values, double trim) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  // At least six are kept, or what is left says too little of its own spread.
  const auto trimmed = std::min(static_cast<size_t>(trim * static_cast<double>(sorted.size())),
                                (std::max<size_t>(sorted.size(), 6) - 6) / 2);
  const std::span kept = std::span(sorted).subspan(trimmed, sorted.size() - 2 * trimmed);
  const double value = mean(kept);
  for (double& winsorized : sorted) winsorized = std::clamp(winsorized, kept.front(), kept.back());
  const auto count = static_cast<double>(kept.size());
  const double squares = std::pow(standard_deviation(sorted), 2) * static_cast<double>(sorted.size() - 1);
  return {.value = value, .variance = squares / (count * (count - 1)), .degrees_of_freedom = count - 1};
}

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

double standard_deviation(std::span<const double> values) {
  const double center = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - center) * (value - center);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double Difference::margin(double risk) const {
  return error * quantile(complement(boost::math::students_t(degrees_of_freedom), risk));
}

double Difference::risk_of(double margin) const {
  return error > 0 ? cdf(complement(boost::math::students_t(degrees_of_freedom), margin / error)) : 0;
}

double Difference::growth_for(double wanted, double risk) const {
  if (wanted <= 0) return INFINITY;
  const auto needed_with = [&](double growth) {
    const Difference larger{.error = error, .degrees_of_freedom = degrees_of_freedom * std::max(growth, 1.0)};
    return std::pow(larger.margin(risk) / wanted, 2);
  };
  // More launches also make the distribution's tails lighter.
  return needed_with(needed_with(needed_with(1)));
}

Difference compare_sides(const Series& series, double trim) {
  const Center base = trimmed_mean(series.base(), trim);
  const Center head = trimmed_mean(series.head(), trim);
  const double variance = base.variance + head.variance;
  const double spread =
      std::pow(base.variance, 2) / base.degrees_of_freedom + std::pow(head.variance, 2) / head.degrees_of_freedom;
  // With equal numbers of launches, unequal spreads do little harm to Student's own test, which is the stronger.
  const bool is_balanced = series.base().size() == series.head().size();
  return {.estimate = head.value - base.value,
          .error = std::sqrt(variance),
          .degrees_of_freedom = is_balanced || spread == 0 ? base.degrees_of_freedom + head.degrees_of_freedom
                                                           : variance * variance / spread};
}

Difference compare_pairs(const Series& series, double trim) {
  std::vector<double> differences(series.base_count);
  std::ranges::transform(series.head(), series.base(), differences.begin(), std::minus());
  const Center center = trimmed_mean(differences, trim);
  return {
      .estimate = center.value, .error = std::sqrt(center.variance), .degrees_of_freedom = center.degrees_of_freedom};
}

}  // namespace jitprof::gate
