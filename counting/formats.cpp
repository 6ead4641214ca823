#include "counting/formats.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"

namespace jitprof::counting {
namespace {

constexpr ByPart<const char*> kPartTitles = {"application", "GC", "compiler", "other VM work", "outside JVMs"};
constexpr ByPart<const char*> kPartKeys = {"application", "gc", "compiler", "other-vm", "outside-jvm"};

std::string number_of(const Figure& figure, double value) {
  return fmt::format("{:.{}f}", value, figure.is_whole_number ? 0 : 2);
}

std::string with_commas(std::string number) {
  for (size_t end = std::min(number.find('.'), number.size()); end > 3; end -= 3) number.insert(end - 3, 1, ',');
  return number;
}

std::string ratio_text(const Ratio& ratio) {
  const bool is_share = ratio.unit.starts_with('%');
  return fmt::format("# {:8.{}f}{}{}", ratio.value, is_share ? 2 : 3, is_share ? "" : " ", ratio.unit);
}

std::string row_of(const Figure& figure, size_t runs) {
  const std::string count =
      figure.absence.empty() ? with_commas(number_of(figure, figure.count.value)) : std::string(figure.absence);
  std::string row = fmt::format("{:>18} {:4} {:32} {}{:36}", count, figure.unit, printable(figure.event),
                                figure.cgroup.empty() ? "" : printable(figure.cgroup) + " ",
                                figure.ratio ? ratio_text(*figure.ratio) : "");
  if (runs > 1 && figure.absence.empty()) row += fmt::format(" ( +- {:5.2f}% )", figure.count.error_percent());
  if (figure.running_percent < 100) row += fmt::format("  ({:.2f}%)", figure.running_percent);
  return row.substr(0, row.find_last_not_of(' ') + 1) + "\n";
}

std::string split_text(const Figures& figures) {
  const bool has_outside = std::ranges::any_of(
      figures.events, [](const Figure& figure) { return figure.parts && (*figure.parts)[kOutsideJvm] > 0; });
  const size_t columns = has_outside ? kPartCount : kOutsideJvm;
  std::string rows;
  for (const Figure& figure : figures.events) {
    if (!figure.parts || figure.count.value == 0) continue;
    for (size_t part = 0; part < columns; ++part) {
      const double value = (*figure.parts)[part];
      rows += fmt::format(" {:>14} {:3.0f}%", with_commas(number_of(figure, value)), 100 * value / figure.count.value);
    }
    rows +=
        fmt::format("  {}{}\n", printable(figure.event), figure.unit.empty() ? "" : fmt::format(" ({})", figure.unit));
  }
  std::string heading = "\n";
  for (size_t part = 0; part < columns; ++part) heading += fmt::format("{:>20}", kPartTitles[part]);
  return rows.empty() ? "" : heading + "\n" + rows;
}

}  // namespace

std::string summary_text(const Figures& figures, const std::string& subject) {
  std::string text = fmt::format("\n Performance counter stats for {}{}:\n\n", printable(subject),
                                 figures.runs > 1 ? fmt::format(" ({} runs)", figures.runs) : "");
  for (const Figure& figure : figures.events) text += row_of(figure, figures.runs);
  text += split_text(figures);
  const Mean& elapsed = figures.elapsed_seconds;
  if (figures.runs > 1) {
    text += fmt::format("\n{:18.6f} +- {:.6f} seconds time elapsed  ( +- {:5.2f}% )\n", elapsed.value, elapsed.error,
                        elapsed.error_percent());
  } else {
    text += fmt::format("\n{:18.9f} seconds time elapsed\n", elapsed.value);
  }
  if (figures.user_seconds + figures.system_seconds > 0) {
    text +=
        fmt::format("\n{:18.9f} seconds user\n{:18.9f} seconds sys\n", figures.user_seconds, figures.system_seconds);
  }
  return text + "\n";
}

std::string interval_text(const Figures& figures, double seconds) {
  std::string text;
  for (const Figure& figure : figures.events) text += fmt::format("{:16.9f} {}", seconds, row_of(figure, 1));
  return text;
}

std::string csv_of(const Figures& figures, std::optional<double> seconds, const std::string& separator) {
  const bool has_cgroups = std::ranges::any_of(figures.events, [](const Figure& one) { return !one.cgroup.empty(); });
  std::string text;
  const auto add = [&](std::string_view field) { text.append(separator).append(field); };
  for (const Figure& figure : figures.events) {
    if (seconds) text += fmt::format("{:.9f}{}", *seconds, separator);
    text += figure.absence.empty() ? number_of(figure, figure.count.value) : figure.absence;
    add(figure.unit);
    add(printable(figure.event));
    if (has_cgroups) add(printable(figure.cgroup));
    if (figures.runs > 1) add(fmt::format("{:.2f}%", figure.count.error_percent()));
    add(std::to_string(figure.running_ns));
    add(fmt::format("{:.2f}", figure.running_percent));
    add(figure.ratio ? fmt::format("{:.3f}", figure.ratio->value) : "");
    add(figure.ratio ? std::string_view(figure.ratio->unit).substr(figure.ratio->unit.starts_with('%') ? 2 : 0) : "");
    for (size_t part = 0; figure.parts && part < kPartCount; ++part) add(number_of(figure, (*figure.parts)[part]));
    text += '\n';
  }
  return text;
}

// perf gives the count and the ratio as strings.
std::string json_of(const Figures& figures, std::optional<double> seconds) {
  std::string text;
  for (const Figure& figure : figures.events) {
    nlohmann::ordered_json line;
    if (seconds) line["interval"] = *seconds;
    line["counter-value"] =
        figure.absence.empty() ? fmt::format("{:f}", figure.count.value) : std::string(figure.absence);
    line["unit"] = figure.unit;
    line["event"] = figure.event;
    if (!figure.cgroup.empty()) line["cgroup"] = figure.cgroup;
    if (figures.runs > 1) line["variance"] = figure.count.error_percent();
    line["event-runtime"] = figure.running_ns;
    line["pcnt-running"] = figure.running_percent;
    line["metric-value"] = fmt::format("{:f}", figure.ratio.value_or(Ratio()).value);
    line["metric-unit"] = figure.ratio.value_or(Ratio()).unit;
    for (size_t part = 0; figure.parts && part < kPartCount; ++part)
      line["threads"][kPartKeys[part]] = (*figure.parts)[part];
    text += line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  }
  return text;
}

}  // namespace jitprof::counting
