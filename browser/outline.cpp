#include "browser/outline.h"

#include <cstring>

namespace jitprof::browser {
namespace {

using Fold = Choices::Fold;
using report::Shares;

constexpr double kDefaultCallPercent = 0.5;

bool is_chosen(const History& history, const Choices& choices, const History::Row& row) {
  const symbols::Frame& frame = history.profile().frames[history.groups().frames(row.frames).frame];
  if (choices.library && frame.library != *choices.library) return false;
  for (size_t column = 0; !choices.text.empty() && column < choices.table.keys.size(); ++column) {
    if (strcasestr(cell_of(history, choices, row, column).c_str(), choices.text.c_str()) != nullptr) return true;
  }
  return choices.text.empty();
}

class Outliner {
 public:
  Outliner(const History& history, const Choices& choices) : history_(history), choices_(choices) {}

  Outline make() {
    const report::TableOptions& table = choices_.table;
    const History::Whole whole = history_.whole(choices_.event);
    outline_.whole = table.is_relative ? whole.selected_weight : whole.weight;
    std::vector<History::Row> rows = history_.rows(choices_.event);
    std::erase_if(rows, [&](const History::Row& row) {
      const double largest = table.shares == Shares::kSelfOnly ? row.self : row.total;
      return largest == 0 || outline_.percent(largest) < table.percent_limit.value_or(0) ||
             !is_chosen(history_, choices_, row);
    });
    std::ranges::stable_sort(rows, std::greater(), [&](const History::Row& row) { return order_of(row); });
    outline_.entries.reserve(rows.size());
    for (const History::Row& row : rows) add_row(row);
    return std::move(outline_);
  }

 private:
  struct Waiting {
    Entry entry;
    std::vector<History::Reach> reaches;
    bool is_under_deep = false;
  };

  std::pair<double, double> order_of(const History::Row& row) const {
    return choices_.table.shares == Shares::kTotalThenSelf ? std::pair(row.total, row.self)
                                                           : std::pair(row.self, row.total);
  }

  Fold fold_of(uint64_t id, bool is_under_deep, double weight) const {
    if (const auto chosen = choices_.folds.find(id); chosen != choices_.folds.end()) return chosen->second;
    const bool matters = outline_.percent(weight) >= choices_.table.call_percent_limit.value_or(kDefaultCallPercent);
    return is_under_deep && matters ? Fold::kDeep : Fold::kClosed;
  }

  // Without recursion, since stacks can be thousands deep.
  void add_row(const History::Row& row) {
    const report::Groups& groups = history_.groups();
    const Entry entry{.id = report::joined_id(groups.threads(row.threads).id, groups.frames(row.frames).id),
                      .row = row};
    const Fold fold = fold_of(entry.id, choices_.opens_all, order_of(row).first);
    if (fold == Fold::kClosed) return outline_.entries.push_back(entry);
    add(entry, fold, history_.reaches_of(choices_.event, row));
    while (!waiting_.empty()) {
      const Waiting next = std::move(waiting_.back());
      waiting_.pop_back();
      add(next.entry, fold_of(next.entry.id, next.is_under_deep, next.entry.row.total), next.reaches);
    }
  }

  void add(Entry entry, Fold fold, std::span<const History::Reach> reaches) {
    std::vector<History::Caller> callers = history_.callers_of(reaches);
    entry.is_root = callers.empty();
    entry.is_open = fold != Fold::kClosed && !entry.is_root;
    outline_.entries.push_back(entry);
    if (!entry.is_open) return;
    const uint32_t indent = entry.indent + (entry.is_only_caller && callers.size() == 1 ? 0 : 1);
    for (auto caller = callers.rbegin(); caller != callers.rend(); ++caller) {
      waiting_.push_back({{.id = report::joined_id(entry.id, history_.groups().frames(caller->frames).id),
                           .row = {.frames = caller->frames, .total = caller->weight},
                           .depth = entry.depth + 1,
                           .indent = indent,
                           .is_only_caller = callers.size() == 1},
                          std::move(caller->reaches),
                          fold == Fold::kDeep});
    }
  }

  const History& history_;
  const Choices& choices_;
  Outline outline_;
  std::vector<Waiting> waiting_;
};

}  // namespace

Outline outline_of(const History& history, const Choices& choices) { return Outliner(history, choices).make(); }

std::string cell_of(const History& history, const Choices& choices, const History::Row& row, size_t column) {
  const report::SortKey key = choices.table.keys[column];
  return is_about_thread(key) ? history.groups().threads(row.threads).cells[column]
                              : history.groups().label_of(row.frames, key);
}

}  // namespace jitprof::browser
