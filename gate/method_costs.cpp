#include "gate/method_costs.h"

#include <unordered_map>

#include "profile/totals.h"

namespace jitprof::gate {

using profile::kNoStack;
using profile::StackId;

MethodCosts::MethodCosts(const Benchmark& benchmark)
    : profile_(benchmark.profile),
      zeros_{std::vector<double>(benchmark.launches.size()), benchmark.base_count},
      launch_weights_(benchmark.launches.size()) {
  std::unordered_map<const char*, MethodId> by_name;
  for (StackId stack = 0; stack < profile_.stacks.size(); ++stack) {
    const symbols::Frame& frame = profile_.leaf_of(stack);
    const auto [entry, is_new] = by_name.try_emplace(frame.name.data(), methods_.size());
    if (is_new) methods_.push_back({frame.name, frame.kind != symbols::FrameKind::kMarker, zeros_, zeros_});
    method_of_.push_back(entry->second);
  }
  for (const profile::Tally& tally : profile_.tallies)
    launch_weights_[tally.event] += static_cast<double>(tally.amount.weight);
  sum_methods();
}

void MethodCosts::sum_methods() {
  std::vector<std::vector<const profile::Tally*>> by_launch(launch_weights_.size());
  std::vector<std::array<double, 2>> reached(profile_.stacks.size());
  for (const profile::Tally& tally : profile_.tallies) {
    by_launch[tally.event].push_back(&tally);
    reached[tally.stack][tally.event < zeros_.base_count ? 0 : 1] += static_cast<double>(tally.amount.weight);
  }
  profile::Totals totals(profile_, method_of_);
  for (size_t launch = 0; launch < by_launch.size(); ++launch) {
    for (const profile::Total& sum : totals.sum(by_launch[launch])) {
      methods_[sum.group].self.values[launch] = static_cast<double>(sum.self.weight) / launch_weights_[launch];
      methods_[sum.group].total.values[launch] = static_cast<double>(sum.total.weight) / launch_weights_[launch];
    }
  }

  for (StackId stack = reached.size(); stack-- > 0;) {
    const StackId caller = profile_.stacks[stack].caller;
    for (size_t side = 0; side < 2 && caller != kNoStack; ++side) reached[caller][side] += reached[stack][side];
  }
  std::vector<double> depths(reached.size());
  std::vector<std::array<double, 2>> weights(methods_.size());
  for_each_call([&](StackId stack, MethodId id, MethodId caller) {
    depths[stack] = caller == kNoMethod ? 0 : depths[profile_.stacks[stack].caller] + 1;
    for (size_t side = 0; side < 2; ++side) {
      weights[id][side] += reached[stack][side];
      methods_[id].depth += reached[stack][side] * depths[stack];
      if (profile_.leaf_of(stack).is_inlined()) methods_[id].inlined[side] += reached[stack][side];
    }
  });
  for (MethodId id = 0; id < methods_.size(); ++id) {
    methods_[id].depth /= std::max(weights[id][0] + weights[id][1], 1.0);
    for (size_t side = 0; side < 2; ++side) methods_[id].inlined[side] /= std::max(weights[id][side], 1.0);
  }
}

Stacks MethodCosts::with_callees(Stacks stacks) const {
  for (StackId stack = 0; stack < stacks.size(); ++stack) {
    const StackId caller = profile_.stacks[stack].caller;
    if (caller != kNoStack && stacks[caller]) stacks[stack] = true;
  }
  return stacks;
}

Stacks MethodCosts::through(const Methods& methods) const {
  Stacks stacks(method_of_.size());
  for (StackId stack = 0; stack < stacks.size(); ++stack) stacks[stack] = methods[method_of_[stack]];
  return with_callees(std::move(stacks));
}

Stacks MethodCosts::through(MethodId method) const {
  Methods one(methods_.size());
  one[method] = true;
  return through(one);
}

Stacks MethodCosts::through_both(MethodId outer, const Methods& inner) const {
  Stacks stacks = through(outer);
  for (StackId stack = 0; stack < stacks.size(); ++stack) stacks[stack] = stacks[stack] && inner[method_of_[stack]];
  return with_callees(std::move(stacks));
}

Series MethodCosts::shares(const Stacks& stacks) const {
  Series shares = zeros_;
  for (const profile::Tally& tally : profile_.tallies) {
    if (stacks[tally.stack])
      shares.values[tally.event] += static_cast<double>(tally.amount.weight) / launch_weights_[tally.event];
  }
  return shares;
}

}  // namespace jitprof::gate
