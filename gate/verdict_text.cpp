#include "gate/verdict_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace jitprof::gate {
namespace {

using Row = std::array<std::string, 6>;
const Row kHeading = {"Result", "Share", "Change", "90% interval", "Of total", "Method"};
constexpr size_t kMostRegressions = 10;
/// Against a smaller share, a percentage says nothing.
constexpr double kTinyShare = 0.001;

std::string signed_percent(double fraction) { return fmt::format("{:+.1f}%", 100 * fraction); }
std::string percent(double fraction) { return fmt::format("{:.3g}%", 100 * fraction); }

std::string duration(double ns) {
  if (ns < 1e3) return fmt::format("{:.3g} ns", ns);
  if (ns < 1e6) return fmt::format("{:.3g} µs", ns / 1e3);
  return ns < 1e9 ? fmt::format("{:.3g} ms", ns / 1e6) : fmt::format("{:.3f} s", ns / 1e9);
}

std::string amount(double value, Cost cost) {
  if (cost != Cost::kBytes) return duration(value);
  return value < 1e6 ? fmt::format("{:.1f} bytes", value) : fmt::format("{:.1f} MB", value / 1e6);
}

std::string full_name(const Finding& finding) {
  return printable(finding.benchmark.empty() ? finding.method : finding.method + " in " + finding.benchmark);
}

Row row_of(const Finding& finding) {
  const bool is_new = finding.base_share < kTinyShare;
  const double scale = is_new ? 1 : finding.base_share;
  const Effect& effect = finding.effect;
  return {std::string(result_of(finding)),
          fmt::format("{:.1f}%", 100 * finding.base_share),
          is_new ? "new" : signed_percent(effect.estimate / scale),
          fmt::format("{} to {}{}", signed_percent(effect.lower / scale), signed_percent(effect.upper / scale),
                      is_new ? " of total" : ""),
          signed_percent(effect.estimate),
          full_name(finding)};
}

std::vector<Row> rows_of(const Judgement& judgement) {
  std::vector<Row> rows{kHeading};
  const auto add_methods = [&](const std::vector<Finding>& findings, size_t most) {
    for (size_t i = 0; i < std::min(findings.size(), most); ++i) {
      if (findings[i].method != kTotal) rows.push_back(row_of(findings[i]));
    }
  };
  add_methods(judgement.regressions, kMostRegressions);
  for (const BenchmarkResult& benchmark : judgement.benchmarks) rows.push_back(row_of(benchmark.total));
  add_methods(judgement.others, SIZE_MAX);
  return rows;
}

/// `quote` makes a name safe for the output.
template <typename Quote>
std::string headline_of(const Judgement& judgement, Quote quote) {
  if (judgement.verdict == Verdict::kRegression) {
    const Finding& worst = judgement.regressions.front();
    const size_t more = judgement.regressions.size() - 1;
    return fmt::format("Regression: {} {}{}", quote(full_name(worst)), describe(worst),
                       more == 0 ? "" : fmt::format(", and {} more", more));
  }
  const MinimumEffects& minimum = judgement.minimum;
  const std::string effects =
      fmt::format("a rise of {} in total, or of {} in a method and {} of the total", percent(minimum.total),
                  percent(minimum.method), percent(minimum.method_of_total));
  if (judgement.verdict == Verdict::kPass) return "Pass: these launches rule out " + effects;
  return judgement.objections.empty() ? "Inconclusive: these launches do not rule out " + effects
                                      : "Inconclusive: these launches cannot be trusted";
}

std::string settling_sentence(const Judgement& judgement) {
  uint64_t most = 0;
  for (const Finding& finding : judgement.others) {
    if (finding.kind != Finding::Kind::kOpen) continue;
    if (finding.launches_needed == 0)
      return "More launches would hardly settle it; see whether other minimum effects would.";
    most = std::max(most, finding.launches_needed);
  }
  return most == 0 ? "" : fmt::format("About {0} launches a side would settle it: --runs {0}", most);
}

template <typename Quote>
std::vector<std::string> sentences_of(const Judgement& judgement, Quote quote) {
  std::vector<std::string> sentences = judgement.objections;
  for (std::string& objection : sentences) objection = quote(printable(objection));
  if (judgement.verdict == Verdict::kInconclusive) sentences.push_back(settling_sentence(judgement));
  for (const BenchmarkResult& result : judgement.benchmarks) {
    constexpr std::array kTitles = {"CPU", "Heap memory", "Waiting", "Elapsed time"};
    const Cost cost = result.total.cost;
    const std::string& name = result.total.benchmark;
    sentences.push_back(fmt::format("{}{} per {}: {} in base, {} in head (medians of {} and {} launches).{}",
                                    name.empty() ? "" : quote(printable(name)) + ": ",
                                    kTitles.at(static_cast<size_t>(cost)),
                                    result.has_work_count ? "unit of work" : "launch", amount(result.base_cost, cost),
                                    amount(result.head_cost, cost), result.base_launches, result.head_launches,
                                    result.has_work_count ? "" : " With no count of work, one launch is the unit."));
    const std::optional<Finding>& method = result.least_visible;
    sentences.push_back(
        fmt::format("Smallest change that it could have seen: {} in total{}.", percent(result.total.visible),
                    !method ? ""
                            : fmt::format("; in the noisiest of {} methods, {}, {} of the total", result.methods_judged,
                                          quote(printable(method->method)), percent(method->visible))));
  }
  for (const std::string& note : judgement.notes) sentences.push_back(quote(printable(note)));
  std::erase(sentences, "");
  return sentences;
}

/// A fence longer than any run of backticks inside.
std::string code_span(const std::string& text) {
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0} {1} {0}", fence, text);
}

std::string table_cell(const std::string& text) {
  std::string cell;
  for (const char character : code_span(text)) cell += character == '|' ? "\\|" : std::string(1, character);
  return cell;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::kPass) return "pass";
  return verdict == Verdict::kRegression ? "regression" : "inconclusive";
}

std::string_view result_of(const Finding& finding) {
  constexpr std::array kNamesForBytes = {"more", "open", "ok", "moved", "less"};
  constexpr std::array kNames = {"slower", "open", "ok", "moved", "faster"};
  return (finding.cost == Cost::kBytes ? kNamesForBytes : kNames).at(static_cast<size_t>(finding.kind));
}

std::string describe(const Finding& finding) {
  const Row row = row_of(finding);
  if (finding.base_share < kTinyShare) return fmt::format("is new, and takes {} ({})", row[4], row[3]);
  return fmt::format("takes {} {} ({})", row[2], name_of(finding.cost), row[3]);
}

std::string terminal_text(const Judgement& judgement) {
  const auto plain = [](const std::string& text) { return text; };
  std::string text = headline_of(judgement, plain) + ".\n\n";
  const std::vector<Row> rows = rows_of(judgement);
  size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row[3].size());
  for (const Row& row : rows)
    text += fmt::format("{:<7}{:>7}{:>9}  {:<{}}{:>10}  {}\n", row[0], row[1], row[2], row[3], width, row[4], row[5]);
  text += "\n";
  for (const std::string& sentence : sentences_of(judgement, plain)) text += sentence + "\n";
  return text;
}

std::string markdown_text(const Judgement& judgement) {
  std::string text = fmt::format("### jitprof gate\n\n**{}.**\n\n", headline_of(judgement, code_span));
  for (const Row& row : rows_of(judgement)) {
    const bool is_heading = row == kHeading;
    text += fmt::format("| {} | {} | {} | {} | {} | {} |\n", row[0], is_heading ? row[5] : table_cell(row[5]), row[1],
                        row[2], row[3], row[4]);
    if (is_heading) text += "|---|---|--:|--:|---|--:|\n";
  }
  text += "\n";
  for (const std::string& sentence : sentences_of(judgement, code_span)) text += "- " + sentence + "\n";
  return text;
}

}  // namespace jitprof::gate
