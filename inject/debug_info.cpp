#include "inject/debug_info.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

namespace jitprof::inject {
namespace {

using jitdump::kNone;

class Builder {
 public:
  explicit Builder(const symbols::JitCode& code) : code_(code), size_(code.load->code.size()) {}

  DebugInfo from_rows() && {
    std::vector<jitdump::LineRow> rows = code_.dump->dump().rows_of(*code_.load);
    std::ranges::stable_sort(rows, {}, &jitdump::LineRow::address);
    for (const jitdump::LineRow& row : rows) {
      const uint64_t offset = row.address - code_.load->address;
      if (offset < size_) add_row(offset, {file_index(row.file), row.line});
    }
    info_.rows_end = size_;
    return std::move(info_);
  }

  DebugInfo from_scopes(const jitdump::ScopeTable& table) && {
    scopes_ = table.scopes;
    node_of_scope_.assign(scopes_.size(), kNone);
    for (const jitdump::ScopeRange& range : table.ranges) {
      const CodeRange covered{info_.rows_end, std::min(range.end, size_)};
      if (covered.start == covered.end) continue;
      add_row(covered.start, position_of(scopes_[range.scope]));
      for (uint32_t scope = range.scope; scopes_[scope].caller != kNone; scope = scopes_[scope].caller) {
        const uint32_t node = node_of(scope);
        extend(info_.nodes[node].ranges, covered);
      }
      info_.rows_end = covered.end;
    }
    return std::move(info_);
  }

 private:
  struct MethodIndexes {
    uint32_t file = kNone;
    uint32_t inlined = kNone;
  };

  static void extend(std::vector<CodeRange>& ranges, CodeRange next) {
    if (!ranges.empty() && ranges.back().end == next.start) {
      ranges.back().end = next.end;
    } else {
      ranges.push_back(next);
    }
  }

  void add_row(uint32_t offset, SourcePosition position) {
    if (!info_.rows.empty() && info_.rows.back().offset == offset) info_.rows.pop_back();
    if (info_.rows.empty() || info_.rows.back().position != position) info_.rows.push_back({offset, position});
  }

  uint32_t file_index(std::string_view file) {
    const auto [entry, is_new] = files_.try_emplace(file, info_.files.size());
    if (is_new) info_.files.push_back(file);
    return entry->second;
  }

  const jitdump::Method& method_of(const jitdump::Scope& scope) const {
    return code_.dump->side()->methods[scope.method];
  }

  SourcePosition position_of(const jitdump::Scope& scope) {
    uint32_t& file = methods_[scope.method].file;
    if (file == kNone) file = file_index(method_of(scope).source);
    return {file, scope.line};
  }

  uint32_t inlined_method_index(const jitdump::Scope& scope) {
    uint32_t& index = methods_[scope.method].inlined;
    if (index == kNone) {
      index = info_.inlined_methods.size();
      info_.inlined_methods.push_back(method_of(scope).name);
    }
    return index;
  }

  // Scopes in one method with one caller are positions in the same inlined call. kMaxInlineDepth bounds the recursion.
  uint32_t node_of(uint32_t scope_index) {
    const jitdump::Scope& scope = scopes_[scope_index];
    if (scope.caller == kNone) return 0;
    uint32_t& node = node_of_scope_[scope_index];
    if (node != kNone) return node;
    const uint32_t parent = node_of(scope.caller);
    const auto [call, is_new] = calls_.try_emplace(std::pair(scope.caller, scope.method), info_.nodes.size());
    if (is_new) {
      info_.nodes[parent].callees.push_back(call->second);
      info_.nodes.push_back({.method = inlined_method_index(scope), .call = position_of(scopes_[scope.caller])});
    }
    return node = call->second;
  }

  const symbols::JitCode& code_;
  uint32_t size_;
  std::span<const jitdump::Scope> scopes_;
  DebugInfo info_;
  std::vector<uint32_t> node_of_scope_;
  boost::unordered_flat_map<std::string_view, uint32_t, std::hash<std::string_view>> files_;
  boost::unordered_flat_map<uint32_t, MethodIndexes> methods_;
  boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, uint32_t> calls_;
};

}  // namespace

DebugInfo debug_info_of(const symbols::JitCode& code, const jitdump::ScopeTable* scopes) {
  return scopes != nullptr ? Builder(code).from_scopes(*scopes) : Builder(code).from_rows();
}

}  // namespace jitprof::inject
