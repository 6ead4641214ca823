#pragma once

// What dumps and side files share: a magic number that gives the byte order, then sized records.

#include <optional>

#include "base/cursor.h"
#include "jitdump/dump_format.h"

namespace jitprof::jitdump {

/// How reading ended. Whatever came before is kept in every case.
enum class Ending : uint8_t {
  kWhole,
  kCut,        ///< in the middle of a record, as when the JVM still runs or was killed
  kMalformed,  ///< at a record that contradicts itself
};

/// A cursor just past `magic`, in the file's byte order.
inline std::optional<Cursor> open_at_magic(Bytes file, uint32_t magic) {
  for (const std::endian order : {std::endian::native, kForeignEndian}) {
    Cursor cursor(file, order);
    if (cursor.u32() == magic) return cursor;
  }
  return std::nullopt;
}

/// The one record of a dump that the agent reads back too.
inline CodeLoad decode_load(uint64_t time, Cursor& body) {
  CodeLoad load{.time = time, .pid = body.u32(), .tid = body.u32()};
  body.skip(8);  // vma, which repeats the address
  load.address = body.u64();
  const uint64_t size = body.u64();
  load.index = body.u64();
  load.name = body.c_string();
  load.code = body.bytes(size);
  return load;
}

/// Calls `visit(type, time, body)`, which returns false for a malformed record.
template <typename Visitor>
Ending for_each_record(Cursor file, Visitor visit) {
  while (file.ok() && file.remaining() > 0) {
    const uint32_t type = file.u32();
    const uint32_t size = file.u32();
    const uint64_t time = file.u64();
    if (!file.ok()) break;
    // Some runtimes grow their dump in zero-filled steps.
    if (type == 0 && size == 0 && time == 0) return Ending::kWhole;
    if (size < kRecordPrefixSize) return Ending::kMalformed;
    Cursor body = file.sub(size - kRecordPrefixSize);
    if (file.ok() && !visit(type, time, body)) return Ending::kMalformed;
  }
  return file.ok() ? Ending::kWhole : Ending::kCut;
}

}  // namespace jitprof::jitdump
