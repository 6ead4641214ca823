#pragma once

// Between safepoints, C2 puts scopes on code that has nothing to do with them. See docs/inlining.md.

#include <boost/unordered/unordered_flat_map.hpp>

#include "symbols/jit_dump.h"

namespace jitprof::symbols {

/// Replaces the stray scopes in one piece of code by what the sound scopes around them agree on.
/// Results are always scopes of the JVM's table, and a range with a call or safepoint is never changed.
class ScopeRepair {
 public:
  static bool applies_to(const JitCode& code);

  /// The code's bytes and the table must outlive this. Decodes no instruction yet.
  ScopeRepair(const JitCode& code, const jitdump::ScopeTable& table);

  /// As ScopeTable::scope_at. Decodes only the code near `offset`, and only if its scope is in doubt.
  uint32_t scope_at(uint32_t offset);

  /// The whole table, with the same answers as scope_at.
  jitdump::ScopeTable table() const;

 private:
  using Ranges = std::vector<jitdump::ScopeRange>;

  uint32_t start_of(size_t range) const { return range == 0 ? 0 : ranges_[range - 1].end; }
  uint32_t scope_of(size_t range) const { return range < ranges_.size() ? ranges_[range].scope : jitdump::kNone; }
  size_t range_at(uint32_t offset) const;

  uint32_t find_leaked_scope() const;
  bool looks_shuffled() const;
  /// Its scope is that of the code at its end.
  bool is_sound(size_t range) const;
  bool is_in_doubt(size_t range) const;

  size_t first_sound(size_t range, int step) const;
  uint32_t scope_reached(uint32_t target) const;
  uint32_t scope_ahead(size_t range) const;
  uint32_t choose(uint32_t given, uint32_t before, uint32_t after) const;
  Ranges repair(size_t range) const;

  Bytes code_;
  const std::vector<jitdump::Scope>& scopes_;
  const Ranges& ranges_;
  uint32_t leaked_scope_;
  bool is_shuffled_;
  boost::unordered_flat_map<size_t, Ranges> repaired_;
};

}  // namespace jitprof::symbols
