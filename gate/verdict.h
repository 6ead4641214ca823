#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/cost.h"

namespace jitprof::gate {

/// The values are the gate's exit statuses; 2 is for an error.
enum class Verdict : uint8_t { kPass = 0, kRegression = 1, kInconclusive = 3 };

inline constexpr std::string_view kTotal = "[total]";

/// A change, as a fraction of base's total cost per unit of work. The bounds are a 90% interval.
struct Effect {
  double estimate = 0;
  double lower = 0;
  double upper = 0;
};

struct Finding {
  enum class Kind : uint8_t { kSlower, kOpen, kUnchanged, kMoved, kFaster };

  std::string benchmark;
  std::string method;  ///< or kTotal
  Kind kind = Kind::kUnchanged;
  double base_share = 1;
  Effect effect;
  /// The least effect that these launches show nine times in ten.
  double visible = 0;
  /// For kOpen: the launches a side that would settle it, if its estimate stays; 0 if no number in reason would.
  uint64_t launches_needed = 0;
  Cost cost = Cost::kCpuTime;
};

struct BenchmarkResult {
  Finding total;
  bool has_work_count = false;
  /// In nanoseconds or bytes, for one unit of work, or for one launch.
  double base_cost = 0;
  double head_cost = 0;
  size_t base_launches = 0;
  size_t head_launches = 0;
  size_t methods_judged = 0;
  /// As Finding::visible, for the method that is hardest to see relative to its minimum effect.
  std::optional<Finding> least_visible;
};

/// The least changes that count, as fractions.
struct MinimumEffects {
  double total = 0.10;
  /// A method must rise by both: `method` of its own cost, and `method_of_total` of the whole.
  double method = 0.20;
  double method_of_total = 0.02;
};

struct Judgement {
  Verdict verdict = Verdict::kPass;
  MinimumEffects minimum;
  std::vector<BenchmarkResult> benchmarks;
  /// Worst first. The total is one of them only as far as no method explains it.
  std::vector<Finding> regressions;
  /// Open cases, then cost that moved, then speed-ups.
  std::vector<Finding> others;
  std::vector<std::string> objections;
  std::vector<std::string> notes;
};

}  // namespace jitprof::gate
