#pragma once

// Decodes a side file's records about code, for the readers and for the agent. Needs no C++ runtime.

#include "base/cursor.h"
#include "jitdump/side_format.h"

namespace jitprof::jitdump {

struct DescribedCode : CodeDetails {
  bool is_packed = false;
  /// How many methods the file had before the latest restart of their numbers.
  uint32_t first_method = 0;
  uint32_t scope_count = 0;
  uint32_t range_count = 0;
  Bytes encoded_tables;  ///< for decode_tables()
};

/// Methods in the result count from the start of the file.
inline DescribedCode decode_code(SideRecordType type, Cursor& body, uint32_t first_method) {
  DescribedCode code;
  code.is_packed = type == SideRecordType::kPackedCode;
  code.first_method = first_method;
  code.index = body.u64();
  code.method = body.u32();
  if (code.method != kNone) code.method += first_method;
  code.compile_id = body.u32();
  code.kind = static_cast<CodeKind>(body.u8());
  code.tier = body.u8();
  code.flags = body.u8();
  body.skip(1);
  code.scope_count = body.u32();
  code.range_count = body.u32();
  // A field takes a byte at least, so the counts can be trusted as far as the file's size.
  Cursor fields = body;
  body.array(4 * uint64_t{code.scope_count} + 2 * uint64_t{code.range_count}, code.is_packed ? 1 : 4);
  code.encoded_tables = fields.rest();
  return code;
}

/// Reads the fields of scopes and ranges, packed or not.
class TableCursor {
 public:
  TableCursor(const DescribedCode& code, std::endian order)
      : in_(code.encoded_tables, order), is_packed_(code.is_packed) {}

  bool ok() const { return in_.ok(); }

  /// A packed field is its difference from `expected`.
  uint32_t field(uint32_t expected) {
    if (!is_packed_) return in_.u32();
    uint32_t folded = 0;
    for (int shift = 0; shift < 32; shift += 7) {
      const uint32_t byte = in_.u8();
      folded |= (byte & 0x7F) << shift;
      if (byte < 0x80) break;
    }
    return expected + (folded >> 1 ^ -(folded & 1));
  }

 private:
  Cursor in_;
  bool is_packed_;
};

/// Appends to two vectors. False if the record is too short. The numbers in the tables are not checked.
template <typename Scopes, typename Ranges>
bool decode_tables(const DescribedCode& code, std::endian order, Scopes& scopes, Ranges& ranges) {
  TableCursor in(code, order);
  Scope scope;
  for (uint32_t i = 0; i < code.scope_count; ++i) {
    scope = {in.field(scope.caller), in.field(scope.method), static_cast<int32_t>(in.field(scope.bci)),
             in.field(scope.line)};
    scopes.push_back({scope.caller, code.first_method + scope.method, scope.bci, scope.line});
  }
  ScopeRange range;
  for (uint32_t i = 0; i < code.range_count; ++i) {
    range = {in.field(range.end), in.field(range.scope)};
    ranges.push_back(range);
  }
  return in.ok();
}

}  // namespace jitprof::jitdump
