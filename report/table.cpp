#include "report/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"
#include "report/quality_text.h"
#include "report/rows.h"

namespace jitprof::report {
namespace {

constexpr size_t kHottestRows = 30;
/// Beside the hottest rows, those that lead to them; the program's own before the JVM's.
constexpr size_t kRowsByOtherShare = 15;
/// One long name does not push the later columns of all rows off the screen.
constexpr size_t kMaxColumnWidth = 80;

class EventTable {
 public:
  EventTable(const TableOptions& options, std::vector<Row> rows, uint64_t whole)
      : options_(options), rows_(std::move(rows)), whole_(whole) {}

  std::string text() {
    if (options_.shares == Shares::kSelfOnly) std::erase_if(rows_, [](const Row& row) { return row.self.weight == 0; });
    const size_t row_count = rows_.size();
    choose_rows();
    std::ranges::sort(rows_, [&](const Row& left, const Row& right) { return comes_before(left, right); });

    std::vector<std::string> headings;
    for (const SortKey key : options_.keys) widths_.push_back(headings.emplace_back(heading_of(key)).size());
    for (const Row& row : rows_) {
      for (size_t column = 0; column < widths_.size(); ++column) {
        widths_[column] = std::max(widths_[column], std::min(row.cells[column].size(), kMaxColumnWidth));
      }
    }
    const bool is_total_first = options_.shares == Shares::kTotalThenSelf;
    add_line(is_total_first ? "#  Total" : "#   Self", is_total_first ? "Self" : "Total", "Samples", headings);
    for (const Row& row : rows_) {
      add_line(percent_text(first_share(row)), percent_text(other_share(row)), std::to_string(row.self.samples),
               row.cells);
      add_neighbours("called by", row.callers);
      add_neighbours("calls", row.callees);
    }
    if (rows_.size() < row_count) {
      text_ += fmt::format("# {} more rows are left out; --percent-limit 0 shows them.\n", row_count - rows_.size());
    }
    return std::move(text_);
  }

 private:
  uint64_t first_share(const Row& row) const {
    return options_.shares == Shares::kTotalThenSelf ? row.total.weight : row.self.weight;
  }
  uint64_t other_share(const Row& row) const {
    return options_.shares == Shares::kSelfThenTotal ? row.total.weight : row.self.weight;
  }
  double percent(uint64_t weight) const { return 100.0 * static_cast<double>(weight) / static_cast<double>(whole_); }
  std::string percent_text(uint64_t weight) const { return report::percent_text(weight, whole_); }

  bool comes_before(const Row& left, const Row& right) const {
    return std::forward_as_tuple(first_share(right), other_share(right), left.cells) <
           std::forward_as_tuple(first_share(left), other_share(left), right.cells);
  }

  void choose_rows() {
    if (options_.percent_limit) {
      std::erase_if(rows_, [&](const Row& row) {
        return percent(std::max(first_share(row), other_share(row))) < *options_.percent_limit;
      });
    } else if (rows_.size() > kHottestRows + kRowsByOtherShare) {
      const auto rest = rows_.begin() + kHottestRows;
      std::nth_element(rows_.begin(), rest, rows_.end(),
                       [&](const Row& left, const Row& right) { return comes_before(left, right); });
      std::nth_element(rest, rest + kRowsByOtherShare, rows_.end(), [&](const Row& left, const Row& right) {
        if (left.is_jit_method != right.is_jit_method) return left.is_jit_method;
        return other_share(left) != other_share(right) ? other_share(left) > other_share(right)
                                                       : comes_before(left, right);
      });
      rows_.resize(kHottestRows + kRowsByOtherShare);
    }
  }

  void add_line(std::string_view first, std::string_view other, std::string_view samples,
                const std::vector<std::string>& cells) {
    text_ += fmt::format("{:>8}", first);
    if (options_.shares != Shares::kSelfOnly) text_ += fmt::format(" {:>8}", other);
    if (options_.shows_sample_counts) text_ += fmt::format(" {:>9}", samples);
    for (size_t column = 0; column < cells.size(); ++column) {
      text_ += fmt::format("  {:<{}}", printable(cells[column]), column + 1 < cells.size() ? widths_[column] : 0);
    }
    text_ += '\n';
  }

  void add_neighbours(std::string_view relation, const std::vector<Neighbour>& neighbours) {
    for (const Neighbour& neighbour : neighbours) {
      if (percent(neighbour.amount.weight) < *options_.call_percent_limit) break;
      text_ += fmt::format("#{:>16}    {:<9}  {}\n", percent_text(neighbour.amount.weight), relation,
                           printable(neighbour.label));
    }
  }

  const TableOptions& options_;
  std::vector<Row> rows_;
  uint64_t whole_;
  std::vector<size_t> widths_;
  std::string text_;
};

}  // namespace

std::string percent_text(uint64_t part, uint64_t whole) {
  return fmt::format("{:.2f}%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

std::vector<profile::Amount> selected_by_event(const profile::Profile& profile) {
  std::vector<profile::Amount> selected(profile.events.size());
  for (const profile::Tally& tally : profile.tallies) selected[tally.event] += tally.amount;
  return selected;
}

std::string title_of(const profile::Event& event, const profile::Amount& selected) {
  const auto weight = static_cast<double>(event.total.weight);
  std::string title = fmt::format("# Samples: {} of event '{}', {}", event.total.samples, printable(event.name),
                                  event.is_in_nanoseconds ? fmt::format("{:.3f} s of CPU time", weight / kNsPerSecond)
                                                          : fmt::format("{} events", event.total.weight));
  if (selected.samples != event.total.samples) title += fmt::format("; {} match the filters", selected.samples);
  return title + "\n#\n";
}

void print_table(const profile::Profile& profile, const profile::Filter& filter, const TableOptions& options,
                 OutputFile& out) {
  const std::vector<profile::Amount> selected = selected_by_event(profile);
  auto tables = rows_by_event(profile, options.keys, filter, options.call_percent_limit.has_value());
  for (size_t event = 0; event < tables.size(); ++event) {
    if (tables[event].empty()) continue;
    const uint64_t whole = options.is_relative ? selected[event].weight : profile.events[event].total.weight;
    out.write(title_of(profile.events[event], selected[event]) +
              EventTable(options, std::move(tables[event]), whole).text() + "#\n");
  }
  out.write(quality_text(profile, "# "));
}

}  // namespace jitprof::report
