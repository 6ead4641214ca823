#pragma once

// Facts of the format that reading and writing share, from perf's Documentation/perf.data-file-format.txt.

#include "base/cursor.h"
#include "base/encoder.h"
#include "perfdata/records.h"

namespace jitprof::perfdata {

/// "PERFILE2" as a little-endian number; a big-endian machine writes it backwards.
inline constexpr uint64_t kFileMagic = 0x32454C4946524550;
inline constexpr uint64_t kFileHeaderSize = 104;
inline constexpr uint64_t kPipeHeaderSize = 16;
inline constexpr size_t kFeatureMapSize = 32;

/// PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8.
inline constexpr uint64_t kSampleBranchCounters = 1U << 19;

/// A part of the file.
struct Section {
  uint64_t offset = 0;
  uint64_t size = 0;

  static Section read(Cursor& in) { return {.offset = in.u64(), .size = in.u64()}; }
  void write(Encoder& out) const {
    out.u64(offset);
    out.u64(size);
  }
  bool lies_within(Bytes file) const { return offset <= file.size() && size <= file.size() - offset; }
  Bytes of(Bytes file) const { return file.subspan(offset, size); }
};

/// Writes a record's header now; when the scope ends, pads the record and writes its size.
class RecordFrame {
 public:
  RecordFrame(Encoder& out, uint32_t type, uint16_t misc = 0, size_t alignment = sizeof(uint64_t))
      : out_(out), start_(out.size()), alignment_(alignment) {
    out.u32(type);
    out.u16(misc);
    out.u16(0);
  }
  RecordFrame(const RecordFrame&) = delete;
  RecordFrame& operator=(const RecordFrame&) = delete;
  ~RecordFrame() {
    out_.pad(alignment_, start_);
    out_.patch(start_ + offsetof(perf_event_header, size), static_cast<uint16_t>(out_.size() - start_));
  }

  /// Writes text up to a multiple of 8 bytes, cut so that the record has room for its other fields.
  void text(std::string_view text) const {
    constexpr size_t kRoomForFields = 256;
    out_.c_string(text.substr(0, kMaxRecordSize - kRoomForFields));
    out_.pad(sizeof(uint64_t), start_);
  }

 private:
  Encoder& out_;
  size_t start_;
  size_t alignment_;
};

/// The size of the record that `data` starts with, with the payload that two types carry outside header.size.
/// More than data.size() if the record is not all there.
inline uint64_t framed_size(Bytes data, std::endian order) {
  if (data.size() < kRecordHeaderSize) return kRecordHeaderSize;
  const perf_event_header header = header_of(data, order);
  if (header.type != kAuxTraceRecord && header.type != kTracingDataRecord) return header.size;
  if (header.size < kRecordHeaderSize || header.size > data.size()) return header.size;
  Cursor body(data.first(header.size).subspan(kRecordHeaderSize), order);
  const uint64_t payload = header.type == kAuxTraceRecord ? body.u64() : body.u32();
  return header.size + std::min<uint64_t>(payload, INT64_MAX);
}

}  // namespace jitprof::perfdata
