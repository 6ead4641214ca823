#include "jitdump/dump_reader.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "base/error.h"
#include "jitdump/dump_files.h"

namespace jitprof::jitdump {
namespace {

class DumpParser {
 public:
  explicit DumpParser(Dump& dump) : dump_(dump) {}

  bool operator()(uint32_t type, uint64_t time, Cursor& body) {
    switch (static_cast<DumpRecordType>(type)) {
      case DumpRecordType::kLoad:
        read_load(time, body);
        break;
      case DumpRecordType::kMove:
        read_move(time, body);
        break;
      case DumpRecordType::kDebugInfo:
        rows_address_ = body.u64();
        rows_ = body.rest();
        break;
      case DumpRecordType::kUnwindingInfo:
        read_unwinding(time, body);
        break;
      case DumpRecordType::kClose:
        dump_.closed = true;
        break;
    }
    return body.ok();
  }

 private:
  void read_load(uint64_t time, Cursor& body) {
    LoadedCode load{decode_load(time, body)};
    if (rows_address_ == load.address) load.encoded_rows = std::exchange(rows_, {});
    load.unwinding = std::exchange(unwinding_, std::nullopt);
    if (body.ok()) dump_.loads.push_back(load);
  }

  void read_move(uint64_t time, Cursor& body) {
    CodeMove move{.time = time, .pid = body.u32(), .tid = body.u32()};
    body.skip(8);  // vma
    move.old_address = body.u64();
    move.new_address = body.u64();
    move.size = body.u64();
    move.index = body.u64();
    if (body.ok()) dump_.moves.push_back(move);
  }

  void read_unwinding(uint64_t time, Cursor& body) {
    const uint64_t size = body.u64();
    unwinding_ = {
        .time = time, .eh_frame_header_size = body.u64(), .mapped_size = body.u64(), .data = body.bytes(size)};
  }

  Dump& dump_;
  uint64_t rows_address_ = 0;
  Bytes rows_;
  std::optional<UnwindingInfo> unwinding_;
};

}  // namespace

Dump parse_dump(Bytes file, const std::string& path, const std::function<void()>& before_record) {
  if (file.size() < sizeof(kDumpMagic)) return {.ending = Ending::kCut};
  std::optional<Cursor> cursor = open_at_magic(file, kDumpMagic);
  if (!cursor) {
    throw Error(fmt::format("{} is not a jitdump file: it does not start with the format's magic number", path),
                "Restore the dump that the JVM wrote, or record again.");
  }
  Dump dump{.order = cursor->order()};
  cursor->skip(4);  // The version: the specification says 2, every writer says 1, and the layouts are the same.
  const uint32_t header_size = cursor->u32();
  dump.header.elf_machine = cursor->u32();
  cursor->skip(4);
  dump.header.pid = cursor->u32();
  dump.header.time = cursor->u64();
  dump.header.flags = cursor->u64();
  if (cursor->ok() && header_size < kDumpHeaderSize) {
    dump.ending = Ending::kMalformed;
    return dump;
  }
  cursor->seek(header_size);
  DumpParser parse(dump);
  dump.ending = for_each_record(*cursor, [&](uint32_t type, uint64_t time, Cursor& body) {
    before_record();
    return parse(type, time, body);
  });
  dump.row_bias = find_row_bias(dump);
  return dump;
}

std::optional<uint32_t> pid_of_dump_path(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (!name.starts_with(kNamePrefix) || !name.ends_with(kDumpSuffix)) return std::nullopt;
  uint32_t pid = 0;
  const char* digits_end = name.data() + name.size() - kDumpSuffix.size();
  const auto [end, error] = std::from_chars(name.data() + kNamePrefix.size(), digits_end, pid);
  if (error != std::errc() || end != digits_end) return std::nullopt;
  return pid;
}

std::string dump_name(uint32_t pid) { return file_name(pid, kDumpSuffix).data(); }

std::string side_path_of(std::string_view dump_path) {
  return fmt::format("{}{}", dump_path.substr(0, dump_path.rfind('.')), kSideSuffix);
}

}  // namespace jitprof::jitdump
