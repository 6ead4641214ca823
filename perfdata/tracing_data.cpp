#include "perfdata/tracing_data.h"

#include "base/cursor.h"
#include "base/encoder.h"

namespace jitprof::perfdata {
namespace {

constexpr std::string_view kMagic = "\x17\x08\x44tracing";
/// The one subsystem that has a place of its own.
constexpr const char* kFtrace = "ftrace";

template <typename Size = uint64_t>
void write_file(Encoder& out, std::string_view text) {
  out.write<Size>(text.size());
  out.bytes(bytes_of(text));
}

template <typename Size = uint64_t>
std::string read_file(Cursor& in) {
  return std::string(text_of(in.bytes(in.read<Size>())));
}

void write_files(Encoder& out, const std::vector<std::string>& files) {
  out.u32(files.size());
  for (const std::string& file : files) write_file(out, file);
}

void read_files(Cursor& in, std::vector<std::string>& files) {
  for (uint32_t left = in.u32(); left > 0 && in.ok(); --left) files.push_back(read_file(in));
}

}  // namespace

std::vector<uint8_t> encode_tracing_data(const TracingData& data) {
  Encoder out(data.order);
  out.bytes(bytes_of(kMagic));
  out.c_string("0.6");
  out.u8(data.order == std::endian::big ? 1 : 0);
  out.u8(data.long_size);
  out.u32(data.page_size);
  out.c_string("header_page");
  write_file(out, data.header_page);
  out.c_string("header_event");
  write_file(out, data.header_event);
  const size_t has_ftrace = data.formats.count(kFtrace);
  write_files(out, has_ftrace != 0 ? data.formats.at(kFtrace) : std::vector<std::string>());
  out.u32(data.formats.size() - has_ftrace);
  for (const auto& [subsystem, formats] : data.formats) {
    if (subsystem == kFtrace) continue;
    out.c_string(subsystem);
    write_files(out, formats);
  }
  write_file<uint32_t>(out, "");  // kallsyms
  write_file<uint32_t>(out, data.printk_formats);
  write_file(out, "");  // the names of all the machine's tasks
  return {out.view().begin(), out.view().end()};
}

std::optional<TracingData> decode_tracing_data(Bytes content) {
  Cursor start(content);
  if (text_of(start.bytes(kMagic.size())) != kMagic) return std::nullopt;
  start.c_string();
  TracingData data{.order = start.u8() != 0 ? std::endian::big : std::endian::little, .long_size = start.u8()};
  Cursor in(start.rest(), data.order);
  data.page_size = in.u32();
  for (std::string* header : {&data.header_page, &data.header_event}) {
    in.c_string();
    *header = read_file(in);
  }
  read_files(in, data.formats[kFtrace]);
  for (uint32_t left = in.u32(); left > 0 && in.ok(); --left) read_files(in, data.formats[std::string(in.c_string())]);
  in.skip(in.u32());
  data.printk_formats = read_file<uint32_t>(in);
  return in.ok() ? std::optional(std::move(data)) : std::nullopt;
}

}  // namespace jitprof::perfdata
