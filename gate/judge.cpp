#include "gate/judge.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gate/blame.h"
#include "gate/moved_cost.h"

namespace jitprof::gate {
namespace {

using Kind = Finding::Kind;

// The allowances for a false alarm, shared out among benchmarks and methods by Bonferroni's rule; 1% in all is aimed
// at. That of totals doubles in simulation, since the more exact of two tests is used. About 0.6 of that of methods
// comes true, since callers and callees rise together and two more witnesses must agree.
constexpr double kFalseTotals = 0.002;
constexpr double kFalseMethods = 0.01;
/// What may be shared out where most methods are too steady to use their part.
constexpr double kMostShared = 0.03;
/// The chance that a change of just the minimum effect passes. Each must be ruled out, so these do not add up.
constexpr double kFalsePass = 0.05;
constexpr double kMiss = 0.1;
constexpr double kMostLaunches = 1000;
constexpr size_t kMostOthers = 3;

/// A method's part of the chance of a false alarm. Most goes where a regression is likely to be and to matter.
double stake_in(const MethodCosts::Method& method) {
  constexpr double kLargeShare = 0.1;
  constexpr double kPlatformFactor = 0.1;
  return std::min(mean(method.total.values), kLargeShare) * (is_platform(method) ? kPlatformFactor : 1);
}

class BenchmarkJudge {
 public:
  BenchmarkJudge(const Benchmark& benchmark, const Evidence& evidence, Judgement& judgement)
      : benchmark_(benchmark),
        judgement_(judgement),
        minimum_(judgement.minimum),
        costs_(benchmark),
        yardstick_(benchmark, costs_, evidence.is_paired),
        allowance_(1 / static_cast<double>(evidence.benchmarks.size())),
        total_(judge_total()) {}

  void run();

 private:
  Finding finding_of(std::string_view method, double base_share, const Difference& change, double least,
                     double risk) const;
  Finding judge_total() const;
  std::vector<double> risks_for(const std::vector<MethodId>& judged) const;
  Finding judge_method(MethodId id, double risk) const;
  void add_deepest(const std::vector<Finding>& findings, Kind kind);
  double least_for(const MethodCosts::Method& method) const {
    return std::max(minimum_.method_of_total, minimum_.method * mean(method.total.base()));
  }

  const Benchmark& benchmark_;
  Judgement& judgement_;
  const MinimumEffects& minimum_;
  MethodCosts costs_;
  Yardstick yardstick_;
  double allowance_;
  Finding total_;
};

Finding BenchmarkJudge::finding_of(std::string_view method, double base_share, const Difference& change, double least,
                                   double risk) const {
  Finding finding{.benchmark = benchmark_.name,
                  .method = std::string(method),
                  .base_share = base_share,
                  .effect = {change.estimate, change.lower(kFalsePass), change.upper(kFalsePass)},
                  .visible = std::max(least - change.margin(kFalsePass), change.margin(risk)) + change.margin(kMiss),
                  .cost = benchmark_.cost};
  // A change that is beyond chance counts unless it is surely smaller than the minimum.
  if (finding.effect.upper >= least && change.lower(risk) > 0) {
    finding.kind = Kind::kSlower;
  } else if (finding.effect.lower <= -least && change.upper(risk) < 0) {
    finding.kind = Kind::kFaster;
  } else if (finding.effect.upper >= least) {
    finding.kind = Kind::kOpen;
    const double growth =
        std::min(change.growth_for(change.estimate, risk), change.growth_for(least - change.estimate, kFalsePass));
    const auto launches =
        static_cast<double>(std::max(benchmark_.base_count, benchmark_.launches.size() - benchmark_.base_count));
    // A margin that only just fits would leave the case open every other time.
    const double needed = std::ceil(2 * std::max(growth, 1.0) * launches);
    finding.launches_needed = needed <= kMostLaunches ? static_cast<uint64_t>(needed) : 0;
  }
  return finding;
}

Finding BenchmarkJudge::judge_total() const {
  Finding total =
      finding_of(kTotal, 1, yardstick_.total_change(), std::log1p(minimum_.total), allowance_ * kFalseTotals);
  for (double* value : {&total.effect.estimate, &total.effect.lower, &total.effect.upper, &total.visible})
    *value = std::expm1(*value);
  return total;
}

// Chance seldom takes a steady method as far as its minimum effect. What it leaves of its part goes to the others.
std::vector<double> BenchmarkJudge::risks_for(const std::vector<MethodId>& judged) const {
  constexpr double kStep = 0.95;
  double stakes = 0;
  for (const MethodId id : judged) stakes += stake_in(costs_.methods()[id]);
  std::vector<double> risks;
  std::vector<double> usable;
  for (const MethodId id : judged) {
    const MethodCosts::Method& method = costs_.methods()[id];
    const Difference change = yardstick_.steady_change(method.total);
    risks.push_back(allowance_ * kMostShared * stake_in(method) / stakes);
    usable.push_back(change.risk_of(least_for(method) - change.margin(kFalsePass)));
  }
  const auto used = [&] {
    return std::transform_reduce(risks.begin(), risks.end(), usable.begin(), 0.0, std::plus(), std::ranges::min);
  };
  while (used() > allowance_ * kFalseMethods) {
    for (double& risk : risks) risk *= kStep;
  }
  return risks;
}

Finding BenchmarkJudge::judge_method(MethodId id, double risk) const {
  const MethodCosts::Method& method = costs_.methods()[id];
  const double least = least_for(method);
  Finding finding =
      finding_of(method.name, mean(method.total.base()), yardstick_.steady_change(method.total), least, risk);
  const Difference timed = yardstick_.timed_change(method.total);
  if (finding.kind != Kind::kSlower && finding.kind != Kind::kOpen) {
    // A method that is nearly all of the program is its own yardstick, and only the clock can show that it rose.
    const bool has_risen = !is_platform(method) && timed.lower(risk) > least && total_.kind == Kind::kUnchanged;
    if (has_risen) {
      finding = finding_of(method.name, finding.base_share, timed, least, risk);
      finding.kind = Kind::kOpen;
    }
    return finding;
  }

  // Two more witnesses must agree: the clock, in case the yardstick itself got shorter, and the method's surroundings.
  const Difference around = yardstick_.steady_change(costs_.shares(surroundings_of(costs_, id)));
  const double half = finding.effect.estimate / 2;
  const bool has_moved = around.estimate < half && around.upper(kFalsePass) < std::max(least, half);
  if (has_moved || around.upper(kFalsePass) < least) {
    finding.kind = finding.kind == Kind::kSlower ? Kind::kMoved : Kind::kUnchanged;
  } else if (timed.upper(kFalsePass) < least && timed.estimate < half) {
    finding.kind = Kind::kUnchanged;
  } else if (finding.kind == Kind::kSlower &&
             (timed.lower(kMiss) <= 0 || around.lower(kFalsePass) <= 0 || around.estimate < least / 2)) {
    finding.kind = Kind::kOpen;
    finding.launches_needed = 2 * benchmark_.launches.size();
  }
  // What users cannot have changed is held to the total's minimum only, unless it is clearly slower.
  if (finding.kind == Kind::kOpen && is_platform(method)) finding.kind = Kind::kUnchanged;
  return finding;
}

void BenchmarkJudge::add_deepest(const std::vector<Finding>& findings, Kind kind) {
  std::vector<MethodId> chosen;
  for (MethodId id = 0; id < findings.size(); ++id) {
    if (findings[id].kind == kind) chosen.push_back(id);
  }
  if (kind == Kind::kSlower) {
    for (const MethodId id : blame(costs_, yardstick_, chosen)) judgement_.regressions.push_back(findings[id]);
    return;
  }
  // The steepest changes are those of the deepest methods.
  const auto steepness = [&](MethodId id) {
    return -std::abs(findings[id].effect.estimate) / std::max(findings[id].base_share, minimum_.method_of_total);
  };
  std::ranges::stable_sort(chosen, {}, steepness);
  chosen.resize(std::min(chosen.size(), kMostOthers));
  for (const MethodId id : chosen) judgement_.others.push_back(findings[id]);
}

void BenchmarkJudge::run() {
  BenchmarkResult result{.total = total_,
                         .has_work_count = benchmark_.launches.front().work != 0,
                         .base_launches = benchmark_.base_count,
                         .head_launches = benchmark_.launches.size() - benchmark_.base_count};
  std::vector<double> times(benchmark_.launches.size());
  std::ranges::transform(benchmark_.launches, times.begin(), &Observation::cost_per_work);
  result.base_cost = median(std::span(times).first(benchmark_.base_count));
  result.head_cost = median(std::span(times).subspan(benchmark_.base_count));

  // Chosen without regard to the sides, so that the choice does not bias the tests. A smaller one cannot rise enough.
  std::vector<MethodId> judged;
  for (MethodId id = 0; id < costs_.methods().size(); ++id) {
    if (mean(costs_.methods()[id].total.values) >= minimum_.method_of_total / 3) judged.push_back(id);
  }
  result.methods_judged = judged.size();
  const std::vector<double> risks = risks_for(judged);
  std::vector<Finding> findings(costs_.methods().size());
  double hardest = 0;
  for (size_t index = 0; index < judged.size(); ++index) {
    const MethodId id = judged[index];
    findings[id] = judge_method(id, risks[index]);
    const double hardness = findings[id].visible / least_for(costs_.methods()[id]);
    if (is_platform(costs_.methods()[id]) || hardness <= hardest) continue;
    hardest = hardness;
    result.least_visible = findings[id];
  }

  const size_t first_regression = judgement_.regressions.size();
  for (const Kind kind : {Kind::kSlower, Kind::kOpen, Kind::kMoved, Kind::kFaster}) add_deepest(findings, kind);
  double explained = 0;
  for (const Finding& regression : std::span(judgement_.regressions).subspan(first_regression))
    explained += regression.effect.estimate;
  const double rise = result.total.effect.estimate;
  if (result.total.kind == Kind::kSlower && rise - explained >= rise / 2) {
    judgement_.regressions.push_back(result.total);
  }
  if (result.total.kind == Kind::kOpen) judgement_.others.push_back(result.total);
  judgement_.benchmarks.push_back(std::move(result));
}

}  // namespace

Judgement judge(const Evidence& evidence, const MinimumEffects& minimum) {
  Judgement judgement{.minimum = minimum, .objections = evidence.objections, .notes = evidence.notes};
  for (const Benchmark& benchmark : evidence.benchmarks) BenchmarkJudge(benchmark, evidence, judgement).run();
  // Running by the clock shifts shares and hides a rise of the total, but cannot feign one.
  const auto has_risen = [](const BenchmarkResult& result) { return result.total.kind == Kind::kSlower; };
  if (evidence.runs_by_clock && std::ranges::none_of(judgement.benchmarks, has_risen)) {
    judgement.regressions.clear();
    judgement.others.clear();
  }
  std::ranges::stable_sort(judgement.regressions, {}, [](const Finding& finding) { return -finding.effect.estimate; });
  std::ranges::stable_sort(judgement.others, {}, &Finding::kind);
  if (!judgement.regressions.empty()) {
    judgement.verdict = Verdict::kRegression;
  } else if (!judgement.objections.empty() || std::ranges::count(judgement.others, Kind::kOpen, &Finding::kind) != 0) {
    judgement.verdict = Verdict::kInconclusive;
  }
  return judgement;
}

}  // namespace jitprof::gate
