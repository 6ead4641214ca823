#include "jitdump/side_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace jitprof::jitdump {
namespace {

constexpr size_t kScopeSize = 16;
constexpr size_t kRangeSize = 8;

template <typename Item>
bool keep_if_read(const Cursor& body, std::vector<Item>& items, const Item& item) {
  if (body.ok()) items.push_back(item);
  return body.ok();
}

bool read_code(SideFile& side, Cursor& body) {
  DescribedCode code;
  code.index = body.u64();
  code.method = body.u32();
  code.compile_id = body.u32();
  code.kind = static_cast<CodeKind>(body.u8());
  code.tier = body.u8();
  code.flags = body.u8();
  body.skip(1);
  const uint32_t scope_count = body.u32();
  const uint32_t range_count = body.u32();
  code.encoded_scopes = body.array(scope_count, kScopeSize);
  code.encoded_ranges = body.array(range_count, kRangeSize);
  if (code.method != kNone && code.method >= side.methods.size()) return false;
  return keep_if_read(body, side.code, code);
}

bool read_record(SideFile& side, uint32_t type, uint64_t time, Cursor& body) {
  switch (static_cast<SideRecordType>(type)) {
    case SideRecordType::kMethod:
      return keep_if_read(body, side.methods,
                          {.name = body.c_string(), .signature = body.c_string(), .source = body.c_string()});
    case SideRecordType::kCode:
      return read_code(side, body);
    case SideRecordType::kUnload:
      return keep_if_read(body, side.unloads, {.time = time, .address = body.u64()});
  }
  return true;
}

}  // namespace

uint32_t ScopeTable::scope_at(uint32_t offset) const {
  const auto range = std::ranges::upper_bound(ranges, offset, {}, &ScopeRange::end);
  return range == ranges.end() ? kNone : range->scope;
}

std::optional<ScopeTable> SideFile::scopes_of(const DescribedCode& described) const {
  ScopeTable table;
  std::vector<uint16_t> depths;
  table.scopes.reserve(described.encoded_scopes.size() / kScopeSize);
  depths.reserve(table.scopes.capacity());
  for (Cursor in(described.encoded_scopes, order); in.remaining() > 0;) {
    const Scope scope{.caller = in.u32(), .method = in.u32(), .bci = in.read<int32_t>(), .line = in.u32()};
    if (scope.method >= methods.size()) return std::nullopt;
    if (scope.caller != kNone && scope.caller >= table.scopes.size()) return std::nullopt;
    depths.push_back(scope.caller == kNone ? 1 : depths[scope.caller] + 1);
    if (depths.back() > kMaxInlineDepth) return std::nullopt;
    table.scopes.push_back(scope);
  }
  table.ranges.reserve(described.encoded_ranges.size() / kRangeSize);
  for (Cursor in(described.encoded_ranges, order); in.remaining() > 0;) {
    const ScopeRange range{.end = in.u32(), .scope = in.u32()};
    if (range.scope >= table.scopes.size()) return std::nullopt;
    if (!table.ranges.empty() && range.end < table.ranges.back().end) return std::nullopt;
    table.ranges.push_back(range);
  }
  return table;
}

SideFile parse_side_file(Bytes file, const std::string& path, const std::function<void()>& before_record) {
  if (file.size() < kSideHeaderSize) return {.ending = Ending::kCut};
  std::optional<Cursor> cursor = open_at_magic(file, kSideMagic);
  if (!cursor) {
    throw Error(fmt::format("{} is not a jitprof side file: it does not start with the format's magic number", path),
                "Restore the file that the agent wrote, or remove it to do without inline frames.");
  }
  if (const uint32_t version = cursor->u32(); version != kSideVersion) {
    throw Error(fmt::format("{} has format version {}, and this jitprof reads version {}", path, version, kSideVersion),
                "Upgrade jitprof.");
  }
  const uint32_t header_size = cursor->u32();
  SideFile side{.header = {.pid = cursor->u32(), .dump_time = cursor->u64(), .stopped_at = cursor->u64()},
                .order = cursor->order()};
  cursor->seek(std::max(header_size, kSideHeaderSize));
  side.ending = for_each_record(*cursor, [&](uint32_t type, uint64_t time, Cursor& body) {
    before_record();
    return read_record(side, type, time, body);
  });
  return side;
}

}  // namespace jitprof::jitdump
