#pragma once

#include "gate/observations.h"
#include "gate/statistics.h"

namespace jitprof::gate {

using MethodId = uint32_t;
inline constexpr MethodId kNoMethod = UINT32_MAX;

/// A set of the benchmark's stacks, by StackId, which stands for the samples that end in them.
using Stacks = std::vector<bool>;
/// By MethodId.
using Methods = std::vector<bool>;

/// A benchmark's call tree by method, and each launch's share of any part of it.
class MethodCosts {
 public:
  struct Method {
    std::string_view name;
    bool is_java = true;
    Series self;
    /// With all that it calls. Recursion counts once.
    Series total;
    /// Of its total on each side, the part in which it is inlined.
    std::array<double, 2> inlined{};
    /// How many frames lie under it, on average.
    double depth = 0;
  };

  explicit MethodCosts(const Benchmark& benchmark);

  const std::vector<Method>& methods() const { return methods_; }

  /// The samples that have one of these methods on their stack.
  Stacks through(const Methods& methods) const;
  Stacks through(MethodId method) const;
  /// The samples that have one of `inner` somewhere above `outer`.
  Stacks through_both(MethodId outer, const Methods& inner) const;

  /// Calls `visit(stack, method, caller)` for each stack, callers first.
  template <typename Visitor>
  void for_each_call(Visitor visit) const {
    for (profile::StackId stack = 0; stack < method_of_.size(); ++stack) {
      const profile::StackId caller = profile_.stacks[stack].caller;
      visit(stack, method_of_[stack], caller == profile::kNoStack ? kNoMethod : method_of_[caller]);
    }
  }
  /// Adds the stacks that are built on those in the set.
  Stacks with_callees(Stacks stacks) const;

  Series shares(const Stacks& stacks) const;

 private:
  void sum_methods();

  const profile::Profile& profile_;
  Series zeros_;
  std::vector<double> launch_weights_;
  std::vector<MethodId> method_of_;  ///< by stack
  std::vector<Method> methods_;
};

}  // namespace jitprof::gate
