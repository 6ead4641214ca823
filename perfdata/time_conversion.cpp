#include "perfdata/time_conversion.h"

#include "perfdata/record_stream.h"

namespace jitprof::perfdata {
namespace {

constexpr uint32_t kTimeConversionRecord = 79;
/// The form that all versions of perf read, which ends after `zero`.
constexpr uint16_t kShortRecordSize = 32;
/// The largest with which perf's 32-bit multiplier holds a counter of 1 GHz.
constexpr uint64_t kOwnShift = 31;

std::optional<TimeConversion> decode(Bytes record, std::endian order) {
  Cursor in(record.subspan(kRecordHeaderSize), order);
  TimeConversion conversion{.shift = in.u64(), .multiplier = in.u64(), .zero = in.u64()};
  if (!in.ok() || conversion.shift >= 64 || conversion.multiplier == 0) return std::nullopt;
  const uint64_t recent_cycles = in.u64();
  const uint64_t mask = in.u64();
  const bool has_zero = in.u8() != 0;
  if (in.u8() != 0) std::tie(conversion.recent_cycles, conversion.mask) = std::tie(recent_cycles, mask);
  return has_zero || !in.ok() ? std::optional(conversion) : std::nullopt;
}

}  // namespace

TimeConversion TimeConversion::between(CounterReading first, CounterReading last) {
  const __uint128_t elapsed = last.time - first.time;
  const uint64_t cycles = std::max<uint64_t>(last.cycles - first.cycles, 1);
  TimeConversion conversion{.shift = kOwnShift, .multiplier = static_cast<uint64_t>((elapsed << kOwnShift) / cycles)};
  conversion.zero = first.time - conversion.time_of(first.cycles);
  return conversion;
}

std::optional<TimeConversion> TimeConversion::of(const Recording& recording) {
  // A kernel converts to perf's own clock only. On x86 it gives nothing under -k, so there the record is jitprof's.
  if (recording.events().front().attr.use_clockid && recording.features().arch != "x86_64") return std::nullopt;
  RecordStream stream(recording);
  while (const Record* record = stream.next()) {
    if (record->type == kTimeConversionRecord) return decode(record->bytes, recording.order());
  }
  return std::nullopt;
}

uint64_t TimeConversion::time_of(uint64_t cycles) const {
  const __uint128_t unwrapped = recent_cycles + ((cycles - recent_cycles) & mask);
  return zero + static_cast<uint64_t>(unwrapped * multiplier >> shift);
}

void TimeConversion::encode(Encoder& out) const {
  out.u32(kTimeConversionRecord);
  out.u16(0);
  out.u16(kShortRecordSize);
  for (const uint64_t field : {shift, multiplier, zero}) out.u64(field);
}

}  // namespace jitprof::perfdata
