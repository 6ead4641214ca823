#pragma once

// What an image says of its code beyond the symbol, in the shape that DWARF wants.

#include <string_view>
#include <vector>

#include "symbols/jit_dump.h"

namespace jitprof::inject {

/// Offsets in the code.
struct CodeRange {
  uint32_t start = 0;
  uint32_t end = 0;
};

struct SourcePosition {
  uint32_t file = 0;  ///< index in DebugInfo::files
  uint32_t line = 0;  ///< 0 if unknown

  bool operator==(const SourcePosition&) const = default;
};

/// Holds from `offset` up to the next row.
struct SourceRow {
  uint32_t offset = 0;
  SourcePosition position;
};

/// The code's own method, or one call that was inlined into it.
struct InlineNode {
  uint32_t method = 0;  ///< index in DebugInfo::inlined_methods
  SourcePosition call;
  std::vector<CodeRange> ranges;  ///< those of its callees included
  std::vector<uint32_t> callees;  ///< indexes in DebugInfo::nodes
};

struct DebugInfo {
  std::vector<std::string_view> files;
  std::vector<SourceRow> rows;  ///< by offset; none if nothing is known
  uint32_t rows_end = 0;
  std::vector<std::string_view> inlined_methods;
  /// The first is the code's own method, and has only `callees`.
  std::vector<InlineNode> nodes{1};
};

/// Lines and inlined calls from `scopes`, which are the code's; if that is null, lines from the dump's rows.
DebugInfo debug_info_of(const symbols::JitCode& code, const jitdump::ScopeTable* scopes);

}  // namespace jitprof::inject
