#include "gate/yardstick.h"

#include <algorithm>
#include <cmath>

namespace jitprof::gate {
namespace {

constexpr double kClearly = 0.01;
/// About one launch in six is 10 to 40% slower than the rest, which bends its shares less than its time.
constexpr double kTrimOfTimes = 0.2;
constexpr double kTrimOfShares = 0.1;
/// Smaller methods are too noisy to judge one by one, and cannot bend the yardstick.
constexpr double kSmallShare = 0.003;
/// A yardstick with less of the Java time than this is noisier than none.
constexpr double kShortestYardstick = 0.05;

bool is_clear(const Difference& change) { return std::abs(change.estimate) > change.margin(kClearly); }

double larger_mean(const Series& shares) { return std::max(mean(shares.base()), mean(shares.head())); }

}  // namespace

Yardstick::Yardstick(const Benchmark& benchmark, const MethodCosts& costs, bool is_paired)
    : is_paired_(is_paired), counts_bytes_(benchmark.cost == Cost::kBytes), times_{.base_count = benchmark.base_count} {
  for (const Observation& launch : benchmark.launches) {
    times_.values.push_back(std::max(launch.cost_per_work(), 1e-9));
    samples_per_launch_ += std::max(launch.samples, 1.0) / static_cast<double>(benchmark.launches.size());
  }
  const double usual = mean(times_.base());
  Series logarithms = times_;
  for (double& time : times_.values) time /= usual;
  for (double& time : logarithms.values) time = std::log(time);
  total_change_ = compare(logarithms);
  if (counts_bytes_) {
    total_change_ = with_counting_error(total_change_, 1);
    for (const double bytes : times_.values) scale_.push_back(1 / bytes);
    return;
  }

  // The compiler's and collector's time varies too much between launches to measure anything by.
  Methods java(costs.methods().size());
  for (MethodId id = 0; id < java.size(); ++id) java[id] = costs.methods()[id].is_java;
  scale_.assign(times_.values.size(), 1);
  measure_by(costs, java);
  measure_by(costs, unchanged_methods(costs));
}

// Pairs cancel a host's drift, but one outlier spoils a whole pair. Which matters more shows in the margins.
Difference Yardstick::compare(const Series& series) const {
  const Difference sides = compare_sides(series, kTrimOfTimes);
  if (!is_paired_) return sides;
  const Difference pairs = compare_pairs(series, kTrimOfTimes);
  return pairs.margin(kClearly) < sides.margin(kClearly) ? pairs : sides;
}

Series Yardstick::divided(const Series& shares) const {
  Series result = shares;
  std::ranges::transform(result.values, scale_, result.values.begin(), std::divides());
  return result;
}

// Launches that happen to agree cannot be more exact than counting their samples allows.
Difference Yardstick::with_counting_error(Difference change, double variance_per_sample) const {
  const auto launches = static_cast<double>(std::min(times_.base().size(), times_.head().size()));
  change.error = std::max(change.error, std::sqrt(variance_per_sample / (samples_per_launch_ * launches)));
  return change;
}

Difference Yardstick::steady_change(const Series& shares) const {
  const Difference change = compare_sides(divided(shares), kTrimOfShares);
  const double share = std::min(larger_mean(shares), 1.0);
  return with_counting_error(change, counts_bytes_ ? share : share * (1 - share));
}

Difference Yardstick::timed_change(const Series& shares) const {
  Series times = shares;
  std::ranges::transform(times.values, times_.values, times.values.begin(), std::multiplies());
  return compare(times);
}

void Yardstick::measure_by(const MethodCosts& costs, const Methods& chosen) {
  Series length{std::vector<double>(scale_.size()), times_.base_count};
  double java_share = 0;
  for (MethodId id = 0; id < chosen.size(); ++id) {
    const MethodCosts::Method& method = costs.methods()[id];
    if (method.is_java) java_share += mean(method.self.base());
    if (chosen[id]) std::ranges::transform(length.values, method.self.values, length.values.begin(), std::plus());
  }
  const double usual = mean(length.base());
  if (usual < kShortestYardstick * java_share || std::ranges::min(length.values) <= 0) return;
  std::ranges::transform(length.values, scale_.begin(), [&](double share) { return share / usual; });
}

Methods Yardstick::unchanged_methods(const MethodCosts& costs) const {
  // The typical ratio of shares, among methods whose time did not clearly change; if all did, among all.
  struct Ratio {
    double value;
    double weight;
    bool keeps_time;
  };
  std::vector<Ratio> ratios;
  double kept_weight = 0;
  double all_weight = 0;
  for (const MethodCosts::Method& method : costs.methods()) {
    if (!method.is_java || larger_mean(method.self) < kSmallShare) continue;
    const Series shares = divided(method.self);
    const double weight = std::min(mean(shares.base()), mean(shares.head()));
    if (weight == 0) continue;
    ratios.push_back({mean(shares.head()) / mean(shares.base()), weight, !is_clear(timed_change(method.self))});
    all_weight += weight;
    kept_weight += ratios.back().keeps_time ? weight : 0;
  }
  if (kept_weight >= kShortestYardstick * all_weight)
    std::erase_if(ratios, [](const Ratio& ratio) { return !ratio.keeps_time; });
  std::ranges::sort(ratios, {}, &Ratio::value);
  double typical = 1;
  double below = 0;
  for (const Ratio& ratio : ratios) below += ratio.weight / 2;
  for (auto ratio = ratios.begin(); ratio != ratios.end() && below > 0; ++ratio) {
    typical = ratio->value;
    below -= ratio->weight;
  }

  Methods unchanged(costs.methods().size());
  for (MethodId id = 0; id < unchanged.size(); ++id) {
    const MethodCosts::Method& method = costs.methods()[id];
    unchanged[id] = method.is_java;
    if (!method.is_java || larger_mean(method.self) < kSmallShare) continue;
    Series adjusted = method.self;
    for (double& share : std::span(adjusted.values).subspan(adjusted.base_count)) share /= typical;
    unchanged[id] = !is_clear(steady_change(adjusted));
  }
  return unchanged;
}

}  // namespace jitprof::gate
