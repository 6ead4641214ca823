#pragma once

#include <optional>

#include "base/file.h"
#include "profile/filter.h"
#include "report/sort_keys.h"

namespace jitprof::report {

enum class Shares : uint8_t { kSelfThenTotal, kTotalThenSelf, kSelfOnly };

struct TableOptions {
  std::vector<SortKey> keys;
  Shares shares = Shares::kSelfThenTotal;  ///< the first one orders the rows
  bool shows_sample_counts = false;
  /// Shares are of the samples that the filter selects, rather than of all in the time range.
  bool is_relative = false;
  /// One table, with each event's shares side by side. The first event orders the rows, and has the calls.
  bool groups_events = false;
  /// Leaves out rows whose shares are all smaller. Nullopt gives a screenful of the hottest.
  std::optional<double> percent_limit;
  /// If set, each row lists the callers and callees that reach this percentage.
  std::optional<double> call_percent_limit;
};

std::string percent_text(uint64_t part, uint64_t whole);
/// What the filter let through.
std::vector<profile::Amount> selected_by_event(const profile::Profile& profile);
/// The lines that open an event's part of a view.
std::string title_of(const profile::Event& event, const profile::Amount& selected);

/// Prints a table for each event that has samples, then how well they are attributed.
/// Rows start with a percentage, and all other lines with '#'.
void print_table(const profile::Profile& profile, const profile::Filter& filter, const TableOptions& options,
                 OutputFile& out);

}  // namespace jitprof::report
