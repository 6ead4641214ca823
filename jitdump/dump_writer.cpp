#include "jitdump/dump_writer.h"

#include <array>

namespace jitprof::jitdump {
namespace {

/// Writes a record's prefix now, and its size when the scope ends.
class RecordFrame {
 public:
  template <typename Type>
  RecordFrame(Encoder& out, Type type, uint64_t time) : out_(out), start_(out.size()) {
    out.u32(static_cast<uint32_t>(type));
    out.u32(0);
    out.u64(time);
  }
  ~RecordFrame() { out_.patch(start_ + 4, static_cast<uint32_t>(out_.size() - start_)); }

 private:
  Encoder& out_;
  size_t start_;
};

/// The counterpart of TableCursor::field(). Returns the new end.
uint8_t* pack(uint8_t* end, uint32_t value, uint32_t expected) {
  const uint32_t difference = value - expected;
  uint32_t folded = difference << 1 ^ -(difference >> 31);
  for (; folded >= 0x80; folded >>= 7) *end++ = folded | 0x80;
  *end++ = folded;
  return end;
}

uint8_t* pack(uint8_t* end, const Scope& scope, const Scope& before) {
  end = pack(pack(end, scope.caller, before.caller), scope.method, before.method);
  return pack(pack(end, scope.bci, before.bci), scope.line, before.line);
}

uint8_t* pack(uint8_t* end, const ScopeRange& range, const ScopeRange& before) {
  return pack(pack(end, range.end, before.end), range.scope, before.scope);
}

// Through a buffer, since an Encoder would check its room for each byte.
template <typename Item>
void write_packed(Encoder& side, std::span<const Item> items) {
  std::array<uint8_t, 1024> buffer;
  uint8_t* end = buffer.data();
  Item before;
  for (const Item& item : items) {
    if (end > &buffer.back() - 2 * sizeof(Item)) side.bytes({buffer.data(), std::exchange(end, buffer.data())});
    end = pack(end, item, before);
    before = item;
  }
  side.bytes({buffer.data(), end});
}

}  // namespace

void write(Encoder& dump, const DumpHeader& header) {
  for (const uint32_t word : {kDumpMagic, kDumpVersion, kDumpHeaderSize, header.elf_machine, 0U, header.pid}) {
    dump.u32(word);
  }
  dump.u64(header.time);
  dump.u64(header.flags);
}

// Not padded: perf finds the code by counting back from the record's end.
void write(Encoder& dump, const CodeLoad& load) {
  const RecordFrame frame(dump, DumpRecordType::kLoad, load.time);
  dump.u32(load.pid);
  dump.u32(load.tid);
  for (const uint64_t word : {load.address, load.address, uint64_t{load.code.size()}, load.index}) dump.u64(word);
  dump.c_string(load.name);
  dump.bytes(load.code);
}

void write(Encoder& dump, const CodeMove& move) {
  const RecordFrame frame(dump, DumpRecordType::kMove, move.time);
  dump.u32(move.pid);
  dump.u32(move.tid);
  for (const uint64_t word : {move.new_address, move.old_address, move.new_address, move.size, move.index}) {
    dump.u64(word);
  }
}

void write(Encoder& dump, const UnwindingInfo& info) {
  const RecordFrame frame(dump, DumpRecordType::kUnwindingInfo, info.time);
  for (const uint64_t word : {uint64_t{info.data.size()}, info.eh_frame_header_size, info.mapped_size}) dump.u64(word);
  dump.bytes(info.data);
}

void write_debug_info(Encoder& dump, uint64_t time, uint64_t address, std::span<const LineRow> rows) {
  const RecordFrame frame(dump, DumpRecordType::kDebugInfo, time);
  dump.u64(address);
  dump.u64(rows.size());
  for (const LineRow& row : rows) {
    dump.u64(row.address);
    dump.u32(row.line);
    dump.u32(row.discriminator);
    dump.c_string(row.file);
  }
}

void write_close(Encoder& dump, uint64_t time) { const RecordFrame frame(dump, DumpRecordType::kClose, time); }

void write(Encoder& side, const SideHeader& header) {
  for (const uint32_t word : {kSideMagic, kSideVersion, kSideHeaderSize, header.pid}) side.u32(word);
  side.u64(header.dump_time);
  side.u64(header.stopped_at);
  side.u64(header.complete_from);
}

void write(Encoder& side, const Method& method) {
  const RecordFrame frame(side, SideRecordType::kMethod, 0);
  for (const std::string_view text : {method.name, method.signature, method.source}) side.c_string(text);
}

void write(Encoder& side, const CodeDetails& details, std::span<const Scope> scopes,
           std::span<const ScopeRange> ranges) {
  const RecordFrame frame(side, SideRecordType::kPackedCode, 0);
  side.u64(details.index);
  side.u32(details.method);
  side.u32(details.compile_id);
  for (const uint8_t byte : {static_cast<uint8_t>(details.kind), details.tier, details.flags, uint8_t{0}}) {
    side.u8(byte);
  }
  side.u32(scopes.size());
  side.u32(ranges.size());
  write_packed(side, scopes);
  write_packed(side, ranges);
}

void write_restart(Encoder& side) { const RecordFrame frame(side, SideRecordType::kRestart, 0); }

void write(Encoder& side, const Unload& unload) {
  const RecordFrame frame(side, SideRecordType::kUnload, unload.time);
  side.u64(unload.address);
}

}  // namespace jitprof::jitdump
