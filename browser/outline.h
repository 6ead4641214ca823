#pragma once

#include "browser/history.h"
#include "report/table.h"

namespace jitprof::browser {

/// What the user has asked to see.
struct Choices {
  enum class Fold : uint8_t {
    kClosed,
    kOpen,
    kDeep,  ///< open, and so are all callers under it that matter
  };

  report::TableOptions table;
  uint32_t event = 0;
  /// A row needs this in one of its cells, in either case.
  std::string text;
  std::optional<std::string> library;
  /// By an entry's id. The others follow what they are under, which for rows is `opens_all`.
  boost::unordered_flat_map<uint64_t, Fold> folds;
  bool opens_all = false;
};

/// A row, or a caller under one.
struct Entry {
  uint64_t id = 0;   ///< stays while samples come and go
  History::Row row;  ///< a caller has only its frames and total
  uint32_t depth = 0;
  /// A chain of single callers stays in one column, so this grows only where they branch. 0 for a row.
  uint32_t indent = 0;
  bool is_only_caller = false;
  bool is_open = false;
  bool is_root = false;  ///< it is known to have no callers
};

/// The rows in order, each open one followed by its callers.
struct Outline {
  std::vector<Entry> entries;
  double whole = 0;

  double percent(double weight) const { return whole > 0 ? 100 * weight / whole : 0; }
};

Outline outline_of(const History& history, const Choices& choices);

std::string cell_of(const History& history, const Choices& choices, const History::Row& row, size_t column);

}  // namespace jitprof::browser
