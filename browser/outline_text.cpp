#include "browser/outline_text.h"

#include <fmt/core.h>

#include "base/text.h"

namespace jitprof::browser {
namespace {

using report::Shares;
using report::SortKey;

constexpr size_t kLeastWidthForLibrary = 60;
constexpr size_t kLeastWidthForBothShares = 40;

/// Those about frames, without the library beside a method.
std::string label_of_caller(const History& history, const Choices& choices, const Entry& entry) {
  const std::vector<SortKey>& keys = choices.table.keys;
  std::string label;
  for (const SortKey key : keys) {
    if (is_about_thread(key) || (key == SortKey::kLibrary && std::ranges::count(keys, SortKey::kMethod) > 0)) continue;
    label += (label.empty() ? "" : "  ") + history.groups().label_of(entry.row.frames, key);
  }
  return label;
}

class Layout {
 public:
  Layout(const History& history, const Choices& choices, const Outline& outline, size_t width, bool shows_folds)
      : history_(history), choices_(choices), outline_(outline), width_(width), shows_folds_(shows_folds) {
    const std::vector<SortKey>& keys = choices.table.keys;
    for (size_t column = 0; column < keys.size(); ++column) {
      if (keys[column] == SortKey::kLibrary && keys.size() > 1 && width < kLeastWidthForLibrary) continue;
      columns_.push_back({column, heading_of(keys[column]).size()});
    }
  }

  /// The columns get what these entries need, and the widest give way until all fit.
  void fit(std::span<const Entry> entries) {
    for (const Entry& entry : entries) {
      for (Column& column : columns_) {
        if (entry.depth == 0) column.width = std::max(column.width, width_of(cell(entry, column)));
      }
    }
    size_t needed = shares("", "", "", ' ').size();
    for (const Column& column : columns_) needed += 2 + column.width;
    // A method's name is worth three times the room of any other cell.
    const auto claim = [&](const Column& column) {
      return column.width * (choices_.table.keys[column.key] == SortKey::kMethod ? 1 : 3);
    };
    for (Column* widest = nullptr; needed > width_; --needed, --widest->width) {
      widest = &*std::ranges::max_element(columns_, {}, claim);
      if (widest->width == 0) break;
    }
  }

  ScreenLine heading() const {
    std::wstring text = shares("Self", "Total", "Samples", shows_folds_ ? ' ' : '#');
    for (const Column& column : columns_) {
      text += L"  " + cells_of(shown(heading_of(choices_.table.keys[column.key])), 0, column.width);
    }
    return {text, Style::kHeading};
  }

  ScreenLine line_of(const Entry& entry) const {
    const auto share = [&](double weight) { return fmt::format("{:.2f}%", outline_.percent(weight)); };
    const char open_or_closed = entry.is_open ? '-' : '+';
    const char fold = shows_folds_ && !entry.is_root ? open_or_closed : ' ';
    if (entry.depth > 0) {
      std::wstring text = shown(fmt::format("{:{}}{} {:>7}  ", "", std::min<size_t>(2 * entry.indent, width_ / 3), fold,
                                            share(entry.row.total)));
      const size_t room = width_ - std::min(width_, text.size());
      return {text + shortened(shown(label_of_caller(history_, choices_, entry)), room)};
    }
    std::wstring text = shares(share(entry.row.self), share(entry.row.total), std::to_string(entry.row.samples), fold);
    for (const Column& column : columns_) {
      text += L"  " + cells_of(shortened(cell(entry, column), column.width), 0, column.width);
    }
    return {text, style_of_percent(outline_.percent(is_total_first() ? entry.row.total : entry.row.self))};
  }

 private:
  struct Column {
    size_t key;
    size_t width;
  };

  bool is_total_first() const { return choices_.table.shares == Shares::kTotalThenSelf; }

  std::wstring cell(const Entry& entry, const Column& column) const {
    return shown(cell_of(history_, choices_, entry.row, column.key));
  }

  std::wstring shares(std::string_view self, std::string_view total, std::string_view samples, char mark) const {
    std::string text = fmt::format("{}{:>8}", mark, is_total_first() ? total : self);
    if (width_ >= kLeastWidthForBothShares) {
      if (choices_.table.shares != Shares::kSelfOnly) text += fmt::format("{:>9}", is_total_first() ? self : total);
      if (choices_.table.shows_sample_counts) text += fmt::format("{:>10}", samples);
    }
    return shown(text);
  }

  const History& history_;
  const Choices& choices_;
  const Outline& outline_;
  size_t width_;
  bool shows_folds_;
  std::vector<Column> columns_;
};

}  // namespace

std::vector<ScreenLine> lines_of(const History& history, const Choices& choices, const Outline& outline,
                                 std::span<const Entry> entries, size_t width, bool shows_folds) {
  Layout layout(history, choices, outline, width, shows_folds);
  layout.fit(entries);
  std::vector<ScreenLine> lines = {layout.heading()};
  for (const Entry& entry : entries) lines.push_back(layout.line_of(entry));
  return lines;
}

std::string whole_label_of(const History& history, const Choices& choices, const Entry& entry) {
  if (entry.depth > 0) return label_of_caller(history, choices, entry);
  std::string label;
  for (size_t column = 0; column < choices.table.keys.size(); ++column) {
    label += (column == 0 ? "" : "  ") + cell_of(history, choices, entry.row, column);
  }
  return label;
}

std::string title_of(const History& history, const Choices& choices) {
  const std::vector<profile::Event>& events = history.profile().events;
  if (events.empty()) return "Waiting for the first samples";
  std::string title =
      fmt::format("Samples: {} of event '{}'", history.whole(choices.event).samples, events[choices.event].name);
  if (events.size() > 1) title += fmt::format(" ({} of {})", choices.event + 1, events.size());
  if (choices.library) title += fmt::format(", library: {}", base_name(*choices.library));
  if (!choices.text.empty()) title += fmt::format(", filter: {}", choices.text);
  return title;
}

}  // namespace jitprof::browser
