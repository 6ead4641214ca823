#include "jitdump/side_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace jitprof::jitdump {
namespace {

constexpr uint32_t kFirstHeaderSize = 32;

template <typename Item>
bool keep_if_read(const Cursor& body, std::vector<Item>& items, const Item& item) {
  if (body.ok()) items.push_back(item);
  return body.ok();
}

bool read_record(SideFile& side, uint32_t& first_method, SideRecordType type, uint64_t time, Cursor& body) {
  switch (type) {
    case SideRecordType::kMethod:
      return keep_if_read(body, side.methods,
                          {.name = body.c_string(), .signature = body.c_string(), .source = body.c_string()});
    case SideRecordType::kCode:
    case SideRecordType::kPackedCode: {
      const DescribedCode code = decode_code(type, body, first_method);
      return (code.method == kNone || code.method < side.methods.size()) && keep_if_read(body, side.code, code);
    }
    case SideRecordType::kRestart:
      first_method = side.methods.size();
      break;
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
  table.scopes.reserve(described.scope_count);
  table.ranges.reserve(described.range_count);
  if (!decode_tables(described, order, table.scopes, table.ranges)) return std::nullopt;
  std::vector<uint16_t> depths;
  depths.reserve(table.scopes.size());
  for (const Scope& scope : table.scopes) {
    if (scope.method >= methods.size()) return std::nullopt;
    if (scope.caller != kNone && scope.caller >= depths.size()) return std::nullopt;
    depths.push_back(scope.caller == kNone ? 1 : depths[scope.caller] + 1);
    if (depths.back() > kMaxInlineDepth) return std::nullopt;
  }
  uint32_t start = 0;
  for (const ScopeRange& range : table.ranges) {
    if (range.scope >= table.scopes.size() || range.end < start) return std::nullopt;
    start = range.end;
  }
  return table;
}

SideFile parse_side_file(Bytes file, const std::string& path, const std::function<void()>& before_record) {
  if (file.size() < kFirstHeaderSize) return {.ending = Ending::kCut};
  std::optional<Cursor> cursor = open_at_magic(file, kSideMagic);
  if (!cursor) {
    throw Error(fmt::format("{} is not a jitprof side file: it does not start with the format's magic number", path),
                "Restore the file that the agent wrote, or remove it to do without inline frames.");
  }
  if (const uint32_t version = cursor->u32(); version == 0 || version > kSideVersion) {
    throw Error(fmt::format("{} has format version {}, and this jitprof reads up to {}", path, version, kSideVersion),
                "Upgrade jitprof.");
  }
  const uint32_t header_size = cursor->u32();
  SideFile side{.header = {.pid = cursor->u32(), .dump_time = cursor->u64(), .stopped_at = cursor->u64()},
                .order = cursor->order()};
  if (header_size >= kSideHeaderSize) side.header.complete_from = cursor->u64();
  cursor->seek(std::max(header_size, kFirstHeaderSize));
  uint32_t first_method = 0;
  side.ending = for_each_record(*cursor, [&](uint32_t type, uint64_t time, Cursor& body) {
    before_record();
    return read_record(side, first_method, static_cast<SideRecordType>(type), time, body);
  });
  return side;
}

}  // namespace jitprof::jitdump
