#pragma once

#include <functional>
#include <string>
#include <vector>

#include "jitdump/framing.h"
#include "jitdump/side_records.h"

namespace jitprof::jitdump {

/// Far above the JVM's own limit, MaxInlineLevel, which is 15 plus some levels of method handles.
inline constexpr size_t kMaxInlineDepth = 1024;

struct ScopeTable {
  std::vector<Scope> scopes;
  std::vector<ScopeRange> ranges;

  /// The innermost scope of the instruction at `offset`; kNone past the last range, where only stubs lie.
  uint32_t scope_at(uint32_t offset) const;
};

/// An index of a side file. Text points into the bytes that were parsed.
struct SideFile {
  SideHeader header;
  std::endian order = std::endian::native;
  std::vector<Method> methods;
  std::vector<DescribedCode> code;  ///< each `method` is kNone or valid
  std::vector<Unload> unloads;
  Ending ending = Ending::kWhole;

  /// Decoded on demand. Every number in the result is a valid index; a damaged table gives nullopt.
  std::optional<ScopeTable> scopes_of(const DescribedCode& described) const;
};

/// Throws Error, naming `path`, for a foreign file or a later version. A cut file is not an error.
/// `before_record` is as for parse_dump().
SideFile parse_side_file(Bytes file, const std::string& path, const std::function<void()>& before_record = [] {});

}  // namespace jitprof::jitdump
