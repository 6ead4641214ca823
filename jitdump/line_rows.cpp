// Dump::rows_of, with repairs for what V8 and LLVM write.

#include <algorithm>

#include "jitdump/dump_reader.h"

namespace jitprof::jitdump {
namespace {

/// An address, a line and a discriminator come before a row's file name.
constexpr size_t kRowPrefixSize = 16;
/// Where code lay in the images of perf before 6.0. V8 and LLVM add it to each row, to make up for a fault of those.
constexpr uint64_t kOldTextOffset = 0x40;

/// With a `name_size`, each file name takes that many bytes and is not read.
std::vector<LineRow> decode_rows(Cursor in, uint64_t count, uint64_t bias, size_t name_size = 0) {
  std::vector<LineRow> rows;
  for (; count > 0; --count) {
    LineRow row{.address = in.u64() - bias, .line = in.u32(), .discriminator = in.u32()};
    if (name_size == 0) row.file = in.c_string();
    in.skip(name_size);
    if (!in.ok()) break;
    // perf's util/jitdump.h reserves this name for "the same file as before".
    if (row.file == "\xFF" && !rows.empty()) row.file = rows.back().file;
    rows.push_back(row);
  }
  return rows;
}

/// The PATH of V8's "JS:*function PATH:LINE:COLUMN", given its size.
std::string_view script_in(std::string_view name, size_t size) {
  for (int numbers = 0; numbers < 2; ++numbers) name = name.substr(0, name.rfind(':'));
  return name.size() > size && name[name.size() - size - 1] == ' ' ? name.substr(name.size() - size) : "";
}

}  // namespace

// Such a writer starts a function's rows at its first byte, so they never start lower and mostly start just there.
uint64_t find_row_bias(const Dump& dump) {
  uint64_t lowest = UINT64_MAX;
  for (const LoadedCode& load : dump.loads) {
    Cursor in(load.encoded_rows, dump.order);
    if (in.u64() != 0) lowest = std::min(lowest, in.u64() - load.address);
    if (lowest < kOldTextOffset) break;
  }
  return lowest == kOldTextOffset ? lowest : 0;
}

std::vector<LineRow> Dump::rows_of(const LoadedCode& load) const {
  Cursor in(load.encoded_rows, order);
  const uint64_t count = in.u64();
  const auto fits = [&](const std::vector<LineRow>& rows) {
    return rows.size() == count && std::ranges::all_of(rows, [&](const LineRow& row) {
             return row.address - load.address <= load.code.size();
           });
  };
  std::vector<LineRow> rows = decode_rows(in, count, row_bias);
  if (count == 0 || !load.name.starts_with("JS:")) return rows;

  // For a script's name, node 20 can write as many bytes of a string object, zeros and all. A record's padding is
  // less than 8 bytes, which leaves few sizes to try.
  const auto is_text = [](const LineRow& row) {
    return !row.file.empty() && std::ranges::none_of(row.file, [](unsigned char letter) { return letter < ' '; });
  };
  if (fits(rows) && std::ranges::all_of(rows, is_text)) return rows;
  std::vector<LineRow> unnamed;
  for (size_t size = in.remaining() / count; size > kRowPrefixSize && in.remaining() - size * count < 8; --size) {
    rows = decode_rows(in, count, row_bias, size - kRowPrefixSize);
    if (!fits(rows)) continue;
    const std::string_view script = script_in(load.name, size - kRowPrefixSize - 1);
    for (LineRow& row : rows) row.file = script;
    if (!script.empty()) return rows;
    unnamed = std::move(rows);
  }
  return unnamed;
}

}  // namespace jitprof::jitdump
