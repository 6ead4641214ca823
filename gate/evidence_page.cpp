#include "gate/evidence_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "gate/launcher.h"
#include "profile/merger.h"
#include "report/comparison.h"
#include "report/flame_page.h"

namespace jitprof::gate {
namespace {

using profile::kNoStack;
using profile::StackId;

/// What all weights add up to. The page's sums stay exact, and a benchmark of nanoseconds survives beside one of
/// seconds.
constexpr double kAllWeight = 1e14;

size_t side_of(const Benchmark& benchmark, size_t launch) { return launch < benchmark.base_count ? 0 : 1; }

size_t launch_count(const Benchmark& benchmark, size_t side) {
  return side == 0 ? benchmark.base_count : benchmark.launches.size() - benchmark.base_count;
}

/// The launch's part in its side's mean cost.
double part_of_mean(const Benchmark& benchmark, size_t launch) {
  return benchmark.launches[launch].cost_per_work() /
         static_cast<double>(launch_count(benchmark, side_of(benchmark, launch)));
}

void add_benchmark(const Benchmark& benchmark, StackId root, profile::Merger& merger, report::Comparison& comparison) {
  const profile::Profile& profile = benchmark.profile;
  std::vector<double> launch_weights(benchmark.launches.size());
  for (const profile::Tally& tally : profile.tallies) {
    launch_weights[tally.event] += static_cast<double>(tally.amount.weight);
  }
  std::vector<std::array<profile::Amount, 2>> amounts(profile.stacks.size());
  for (const profile::Tally& tally : profile.tallies) {
    if (tally.amount.weight == 0) continue;
    const double share = static_cast<double>(tally.amount.weight) / launch_weights[tally.event];
    const double weight = std::round(share * part_of_mean(benchmark, tally.event) / comparison.weight_unit);
    amounts[tally.stack][side_of(benchmark, tally.event)] +=
        {tally.amount.samples, static_cast<uint64_t>(std::max(weight, 1.0))};
  }

  profile::Profile& merged = comparison.profile;
  std::vector<StackId> stacks;
  for (StackId stack = 0; stack < amounts.size(); ++stack) {
    const StackId caller = profile.stacks[stack].caller;
    stacks.push_back(
        merger.call(caller == kNoStack ? root : stacks[caller], merged.frames.intern(profile.leaf_of(stack))));
    for (uint32_t side = 0; side < comparison.sides.size(); ++side) {
      const profile::Amount amount = amounts[stack][side];
      if (amount.weight == 0) continue;
      merged.tallies.push_back({0, side, stacks.back(), amount});
      merged.events[0].total += amount;
      comparison.sides[side].whole += amount;
    }
  }
}

report::Comparison comparison_of(const Evidence& evidence) {
  report::Comparison comparison{.caveat = "These are means. The gate's verdict says which changes are beyond noise."};
  for (const auto* sentences : {&evidence.objections, &evidence.notes}) {
    for (const std::string& sentence : *sentences) comparison.caveat += " " + sentence;
  }
  double all_cost = 0;
  bool has_work_count = false;
  std::array<size_t, 2> launches{};
  for (const Benchmark& benchmark : evidence.benchmarks) {
    for (size_t launch = 0; launch < benchmark.launches.size(); ++launch) {
      const size_t side = side_of(benchmark, launch);
      all_cost += part_of_mean(benchmark, launch);
      has_work_count |= benchmark.launches[launch].work != 0;
      launches[side] = std::max(launches[side], launch_count(benchmark, side));
    }
  }
  if (all_cost > 0) comparison.weight_unit = all_cost / kAllWeight;
  for (size_t side = 0; side < launches.size(); ++side) {
    comparison.sides[side].source = fmt::format("{} ({} launches)", kSideNames[side], launches[side]);
  }
  const Cost cost = evidence.benchmarks.front().cost;
  comparison.profile.events = {{fmt::format("{} per {}", name_of(cost), has_work_count ? "unit of work" : "launch"),
                                cost == Cost::kBytes ? profile::Unit::kBytes : profile::Unit::kNanoseconds}};

  profile::Merger merger(comparison.profile);
  for (const Benchmark& benchmark : evidence.benchmarks) {
    StackId root = kNoStack;
    if (evidence.benchmarks.size() > 1) {
      const std::string name = fmt::format("[benchmark: {}]", benchmark.name);
      root = merger.call(root, comparison.profile.frames.intern({.name = name, .kind = symbols::FrameKind::kMarker}));
    }
    add_benchmark(benchmark, root, merger, comparison);
  }
  return comparison;
}

}  // namespace

void write_evidence_page(const std::string& path, const Evidence& evidence) {
  OutputFile out(path);
  report::write_flame_page(comparison_of(evidence), out);
  out.commit();
}

}  // namespace jitprof::gate
