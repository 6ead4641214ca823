#pragma once

#include "gate/method_costs.h"

namespace jitprof::gate {

/// Turns a method's shares into changes of its cost, as fractions of base's total.
///
/// A share is far steadier than a time, but it also rises when something else gets faster. So shares are measured
/// against a yardstick: the bulk of the code, without the methods whose share or time has clearly changed.
/// Bytes do not depend on the host's speed, so they need none and are taken as they are.
class Yardstick {
 public:
  Yardstick(const Benchmark& benchmark, const MethodCosts& costs, bool is_paired);

  /// Of the logarithm of the cost per unit of work.
  const Difference& total_change() const { return total_change_; }

  /// Blind to the host's speed, and so to a change that slows everything.
  Difference steady_change(const Series& shares) const;
  /// From the cost alone.
  Difference timed_change(const Series& shares) const;

 private:
  Difference compare(const Series& series) const;
  Difference with_counting_error(Difference change, double variance_per_sample) const;
  Series divided(const Series& shares) const;
  void measure_by(const MethodCosts& costs, const Methods& chosen);
  Methods unchanged_methods(const MethodCosts& costs) const;

  bool is_paired_;
  bool counts_bytes_;
  Series times_;  ///< as multiples of base's mean
  Difference total_change_;
  /// The yardstick's share of each launch, as a multiple of its mean share in base.
  std::vector<double> scale_;
  double samples_per_launch_ = 0;
};

}  // namespace jitprof::gate
