#include "report/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/clock.h"
#include "base/text.h"
#include "report/quality_text.h"
#include "report/rows.h"

namespace jitprof::report {
namespace {

constexpr size_t kHottestRows = 30;
/// Beside the hottest rows, those that lead to them; the program's own before the JVM's.
constexpr size_t kRowsByOtherShare = 8;
/// And the methods that use most of the JDK's time, which have little of their own and lie below a build's wrappers.
constexpr size_t kRowsByCharge = 7;
constexpr size_t kScreenful = kHottestRows + kRowsByOtherShare + kRowsByCharge;
/// One long name does not push the later columns of all rows off the screen.
constexpr size_t kMaxColumnWidth = 80;

/// A row with the amounts of all events in its table. Those of the first are the Row's own.
struct TableRow : Row {
  struct Amounts {
    profile::Amount self;
    profile::Amount total;
  };
  std::vector<Amounts> later;

  Amounts of(size_t event) const {
    if (event == 0) return {self, total};
    return event <= later.size() ? later[event - 1] : Amounts();
  }
};

class EventTable {
 public:
  explicit EventTable(const TableOptions& options) : options_(options) {}

  /// Shares are of `whole`.
  void add_event(std::vector<Row> rows, uint64_t whole) {
    std::map<std::vector<std::string>, size_t> known;
    for (const TableRow& row : rows_) known.emplace(row.cells, known.size());
    for (Row& row : rows) {
      if (wholes_.empty()) {
        rows_.push_back({std::move(row)});
        continue;
      }
      const auto found = known.find(row.cells);
      TableRow& joined = found != known.end()
                             ? rows_[found->second]
                             : rows_.emplace_back(TableRow{{.cells = row.cells, .is_jit_method = row.is_jit_method}});
      joined.later.resize(wholes_.size());
      joined.later.back() = {row.self, row.total};
    }
    wholes_.push_back(whole);
  }

  std::string text() {
    if (options_.shares == Shares::kSelfOnly)
      std::erase_if(rows_, [&](const TableRow& row) { return largest_percent(row) == 0; });
    const size_t row_count = rows_.size();
    choose_rows();
    std::ranges::sort(rows_, [&](const TableRow& left, const TableRow& right) { return comes_before(left, right); });

    std::vector<std::string> headings;
    for (const SortKey key : options_.keys) widths_.push_back(headings.emplace_back(heading_of(key)).size());
    for (const Row& row : rows_) {
      for (size_t column = 0; column < widths_.size(); ++column) {
        widths_[column] = std::max(widths_[column], std::min(row.cells[column].size(), kMaxColumnWidth));
      }
    }
    const bool is_total_first = options_.shares == Shares::kTotalThenSelf;
    add_line([&](size_t) { return is_total_first ? "Total" : "Self"; },
             [&](size_t) { return is_total_first ? "Self" : "Total"; }, [](size_t) { return "Samples"; }, headings);
    text_[0] = '#';
    for (const TableRow& row : rows_) {
      add_line([&](size_t event) { return percent_text(first_share(row, event), wholes_[event]); },
               [&](size_t event) { return percent_text(other_share(row, event), wholes_[event]); },
               [&](size_t event) { return row.of(event).self.samples; }, row.cells);
      add_neighbours("called by", row.callers);
      add_neighbours("calls", row.callees);
    }
    if (rows_.size() < row_count) {
      text_ += fmt::format("# {} more rows are left out; --percent-limit 0 shows them.\n", row_count - rows_.size());
    }
    return std::move(text_);
  }

 private:
  uint64_t first_share(const TableRow& row, size_t event = 0) const {
    return options_.shares == Shares::kTotalThenSelf ? row.of(event).total.weight : row.of(event).self.weight;
  }
  uint64_t other_share(const TableRow& row, size_t event = 0) const {
    return options_.shares == Shares::kSelfThenTotal ? row.of(event).total.weight : row.of(event).self.weight;
  }
  double percent(uint64_t weight, size_t event = 0) const {
    return 100.0 * static_cast<double>(weight) / static_cast<double>(wholes_[event]);
  }

  double largest_percent(const TableRow& row, bool of_first_share_only = false) const {
    double largest = 0;
    for (size_t event = 0; event < wholes_.size(); ++event) {
      const uint64_t other = of_first_share_only ? 0 : other_share(row, event);
      largest = std::max(largest, percent(std::max(first_share(row, event), other), event));
    }
    return largest;
  }

  bool comes_before(const TableRow& left, const TableRow& right) const {
    for (size_t event = 0; event < wholes_.size(); ++event) {
      if (first_share(left, event) != first_share(right, event))
        return first_share(left, event) > first_share(right, event);
    }
    return std::forward_as_tuple(other_share(right), left.cells) <
           std::forward_as_tuple(other_share(left), right.cells);
  }

  void choose_rows() {
    if (options_.percent_limit) {
      std::erase_if(rows_, [&](const TableRow& row) { return largest_percent(row) < *options_.percent_limit; });
    } else if (rows_.size() > kScreenful) {
      const auto rest = rows_.begin() + kHottestRows;
      std::nth_element(rows_.begin(), rest, rows_.end(), [&](const TableRow& left, const TableRow& right) {
        const double lead = largest_percent(left, true) - largest_percent(right, true);
        return lead != 0 ? lead > 0 : comes_before(left, right);
      });
      std::nth_element(rest, rest + kRowsByOtherShare, rows_.end(), [&](const TableRow& left, const TableRow& right) {
        if (left.is_jit_method != right.is_jit_method) return left.is_jit_method;
        return other_share(left) != other_share(right) ? other_share(left) > other_share(right)
                                                       : comes_before(left, right);
      });
      std::nth_element(rest + kRowsByOtherShare, rows_.begin() + kScreenful, rows_.end(),
                       [&](const TableRow& left, const TableRow& right) {
                         return std::pair(left.charged, other_share(left)) >
                                std::pair(right.charged, other_share(right));
                       });
      rows_.resize(kScreenful);
    }
  }

  /// The three functions give an event's value in their column.
  void add_line(const auto& first, const auto& other, const auto& samples, const std::vector<std::string>& cells) {
    const auto add_for_each_event = [&](const auto& value, size_t width) {
      for (size_t event = 0; event < wholes_.size(); ++event) text_ += fmt::format("{:>{}}", value(event), width);
    };
    add_for_each_event(first, 8);
    if (options_.shares != Shares::kSelfOnly) add_for_each_event(other, 9);
    if (options_.shows_sample_counts) add_for_each_event(samples, 10);
    for (size_t column = 0; column < cells.size(); ++column) {
      text_ += fmt::format("  {:<{}}", printable(cells[column]), column + 1 < cells.size() ? widths_[column] : 0);
    }
    text_ += '\n';
  }

  void add_neighbours(std::string_view relation, const std::vector<Neighbour>& neighbours) {
    for (const Neighbour& neighbour : neighbours) {
      if (percent(neighbour.amount.weight) < *options_.call_percent_limit) break;
      text_ += fmt::format("#{:>16}    {:<9}  {}\n", percent_text(neighbour.amount.weight, wholes_[0]), relation,
                           printable(neighbour.label));
    }
  }

  const TableOptions& options_;
  std::vector<TableRow> rows_;
  std::vector<uint64_t> wholes_;  ///< by event
  std::vector<size_t> widths_;
  std::string text_;
};

std::string total_text(const profile::Event& event) {
  const auto weight = static_cast<double>(event.total.weight);
  if (event.unit == profile::Unit::kCount)
    return fmt::format("{} {}", event.total.weight, event.own ? "objects" : "events");
  if (event.unit == profile::Unit::kBytes) return fmt::format("{:.1f} MB", weight / 1e6);
  const char* spent = event.own == perfdata::OwnEvent::kLock ? "waiting" : event.own ? "elapsed time" : "CPU time";
  return fmt::format("{:.3f} s of {}", weight / kNsPerSecond, spent);
}

std::string title_line(const profile::Event& event, const profile::Amount& selected) {
  std::string title =
      fmt::format("# Samples: {} of event '{}', {}", event.total.samples, printable(event.name), total_text(event));
  if (selected.samples != event.total.samples) title += fmt::format("; {} match the filters", selected.samples);
  return title + "\n";
}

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
  return title_line(event, selected) + "#\n";
}

void print_table(const profile::Profile& profile, const profile::Filter& filter, const TableOptions& options,
                 OutputFile& out) {
  const std::vector<profile::Amount> selected = selected_by_event(profile);
  auto tables = rows_by_event(profile, options.keys, filter, options.call_percent_limit.has_value());
  std::vector<size_t> events;
  for (size_t event = 0; event < tables.size(); ++event) {
    if (!tables[event].empty()) events.push_back(event);
  }
  const size_t per_table = options.groups_events ? events.size() : 1;
  for (size_t first = 0; first < events.size(); first += per_table) {
    EventTable table(options);
    std::string titles;
    for (const size_t event : std::span(events).subspan(first, per_table)) {
      table.add_event(std::move(tables[event]),
                      options.is_relative ? selected[event].weight : profile.events[event].total.weight);
      titles += title_line(profile.events[event], selected[event]);
    }
    out.write(titles + "#\n");
    out.write(table.text());
    out.write("#\n");
  }
  out.write(quality_text(profile, "# "));
}

}  // namespace jitprof::report
