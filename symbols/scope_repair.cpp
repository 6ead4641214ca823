#include "symbols/scope_repair.h"

#include <algorithm>
#include <utility>

#include "arch/stretches.h"

namespace jitprof::symbols {
namespace {

using jitdump::kNone;
using jitdump::ScopeRange;
using ScopeList = std::span<const jitdump::Scope>;

// These two bound the work for one range.
constexpr int kMaxRangesSearched = 64;
constexpr uint32_t kMaxBytesAhead = 2048;
constexpr size_t kNoRange = SIZE_MAX;

bool in_same_call(ScopeList scopes, uint32_t one, uint32_t other) {
  return one != kNone && other != kNone && scopes[one].caller == scopes[other].caller &&
         scopes[one].method == scopes[other].method;
}

/// A position in the innermost inlined call that holds both; kNone if there is none.
uint32_t common_scope(ScopeList scopes, uint32_t before, uint32_t after) {
  while (before != kNone && after != kNone) {
    if (in_same_call(scopes, before, after)) return after;
    // Callers come earlier in the table, so the call with the later caller cannot hold the other. kNone wraps to 0.
    uint32_t& inner = scopes[before].caller + 1 > scopes[after].caller + 1 ? before : after;
    inner = scopes[inner].caller;
  }
  return kNone;
}

uint32_t outermost(ScopeList scopes, uint32_t scope) {
  while (scopes[scope].caller != kNone) scope = scopes[scope].caller;
  return scope;
}

}  // namespace

bool ScopeRepair::applies_to(const JitCode& code) {
  constexpr uint8_t kC2Tier = 4;
  return code.details != nullptr && code.details->tier == kC2Tier &&
         (code.details->flags & jitdump::kCoarseScopes) == 0 && code.dump->dump().header.elf_machine == EM_X86_64;
}

ScopeRepair::ScopeRepair(const JitCode& code, const jitdump::ScopeTable& table)
    : code_(code.load->code),
      scopes_(table.scopes),
      ranges_(table.ranges),
      leaked_scope_(find_leaked_scope()),
      is_shuffled_((code.details->flags & jitdump::kOnStackReplacement) == 0 && looks_shuffled()) {}

size_t ScopeRepair::range_at(uint32_t offset) const {
  return std::ranges::upper_bound(ranges_, offset, {}, &ScopeRange::end) - ranges_.begin();
}

// After inlining a call late, C2 leaves that call as the default note of every node that it makes from then on
// (CallGenerator::do_late_inline_helper). That scope then takes turns with all others: in javac it has 30 to 45% of
// such a method's ranges, while the commonest scope of other methods seldom has 20%.
uint32_t ScopeRepair::find_leaked_scope() const {
  constexpr uint32_t kLeastRanges = 8;
  if (ranges_.size() < kLeastRanges) return kNone;
  std::vector<uint32_t> counts(scopes_.size());
  for (const ScopeRange& range : ranges_) counts[range.scope] += arch::uses_thread(code_, range.end) ? 0 : 1;
  const auto commonest = std::ranges::max_element(counts);
  const uint32_t count = std::exchange(*commonest, 0);
  const bool stands_out = count >= kLeastRanges && count >= ranges_.size() / 4 && count >= 2 * std::ranges::max(counts);
  return stands_out ? commonest - counts.begin() : kNone;
}

// Without the fix for JDK-8201516, C2 renumbers a large method's nodes and leaves their notes under the old numbers.
// Then not even the prologue is at the method's entry. In javac on JDK 8, that is so from about 340 ranges on.
bool ScopeRepair::looks_shuffled() const {
  constexpr size_t kLeastRanges = 200;
  if (ranges_.size() < kLeastRanges || leaked_scope_ != kNone || arch::uses_thread(code_, ranges_[0].end)) return false;
  const jitdump::Scope& first = scopes_[ranges_[0].scope];
  return first.caller != kNone || first.bci != -1;
}

// One node stands for the current thread in the whole method. It has the scope of its first use and no code, and
// wherever it is placed, its scope replaces that of the instructions before it.
bool ScopeRepair::is_sound(size_t range) const {
  if (is_shuffled_) return arch::is_safepoint(code_, ranges_[range].end);
  return ranges_[range].scope != leaked_scope_ && !arch::uses_thread(code_, ranges_[range].end);
}

// A jump has no scope of its own, so the range that it ends has that of the block that happens to lie next.
bool ScopeRepair::is_in_doubt(size_t range) const {
  return !is_sound(range) || arch::follows_jump(code_, ranges_[range].end);
}

size_t ScopeRepair::first_sound(size_t range, int step) const {
  for (int searched = 0; searched < kMaxRangesSearched && range < ranges_.size(); ++searched, range += step) {
    if (is_sound(range)) return range;
  }
  return kNoRange;
}

// The values that meet at a loop's top have scopes but no code, so the range that ends there speaks for the loop.
uint32_t ScopeRepair::scope_reached(uint32_t target) const {
  return scope_of(first_sound(range_at(std::max(target, 1U) - 1), 1));
}

/// The first sound scope that control meets from the start of `range` on.
uint32_t ScopeRepair::scope_ahead(size_t range) const {
  const size_t sound = first_sound(range, 1);
  if (sound == kNoRange) return kNone;
  const uint32_t start = start_of(range);
  const auto stretch = arch::stretch_at(code_, start, std::min(ranges_[sound].end, start + kMaxBytesAhead));
  // A range that ends past a loop's back edge may have the scope of the code after the loop.
  const bool turns_away = stretch && stretch->next && stretch->next != stretch->end && !stretch->has_safepoint;
  return turns_away ? scope_reached(*stretch->next) : scope_of(sound);
}

/// The scope for code that lies between two sound ones, of which either may be kNone.
uint32_t ScopeRepair::choose(uint32_t given, uint32_t before, uint32_t after) const {
  const uint32_t common = common_scope(scopes_, before, after);
  if (is_shuffled_) return common != kNone ? common : outermost(scopes_, given);
  const bool fits_in = in_same_call(scopes_, given, before) || in_same_call(scopes_, given, after);
  if (given != leaked_scope_ && fits_in) return given;
  if (common != kNone) return common;
  const uint32_t neighbour = before != kNone ? before : after;
  return neighbour != kNone ? neighbour : given;
}

ScopeRepair::Ranges ScopeRepair::repair(size_t range) const {
  const auto [end, given] = ranges_[range];
  const uint32_t before = scope_of(first_sound(range - 1, -1));
  Ranges pieces;
  for (uint32_t start = start_of(range); start < end; start = pieces.back().end) {
    const std::optional<arch::Stretch> stretch = arch::stretch_at(code_, start, end);
    if (!stretch || stretch->has_safepoint) return {ranges_[range]};
    uint32_t after = kNone;
    if (stretch->next == stretch->end) {
      if (is_sound(range)) return {ranges_[range]};  // it only looked like a jump
      after = scope_ahead(range + 1);
    } else if (stretch->next) {
      after = scope_reached(*stretch->next);
    } else {
      after = outermost(scopes_, before != kNone ? before : given);  // only the compiled method itself returns
    }
    pieces.push_back({stretch->end, choose(given, before, after)});
  }
  return pieces;
}

uint32_t ScopeRepair::scope_at(uint32_t offset) {
  const size_t range = range_at(offset);
  if (range == ranges_.size() || !is_in_doubt(range)) return scope_of(range);
  const auto [entry, is_new] = repaired_.try_emplace(range);
  if (is_new) entry->second = repair(range);
  return std::ranges::upper_bound(entry->second, offset, {}, &ScopeRange::end)->scope;
}

jitdump::ScopeTable ScopeRepair::table() const {
  jitdump::ScopeTable table{.scopes = scopes_};
  table.ranges.reserve(ranges_.size());
  for (size_t range = 0; range < ranges_.size(); ++range) {
    if (is_in_doubt(range)) {
      std::ranges::copy(repair(range), std::back_inserter(table.ranges));
    } else {
      table.ranges.push_back(ranges_[range]);
    }
  }
  return table;
}

}  // namespace jitprof::symbols
