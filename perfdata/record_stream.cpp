#include "perfdata/record_stream.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "base/error.h"
#include "perfdata/compression.h"
#include "perfdata/layout.h"

namespace jitprof::perfdata {
namespace {

constexpr size_t kReleaseStep = 8 << 20;

[[noreturn]] void throw_damaged(const Recording& recording, Bytes record, std::string_view fault) {
  const uint64_t position =
      reinterpret_cast<uintptr_t>(record.data()) - reinterpret_cast<uintptr_t>(recording.data().data());
  const std::string place = position < recording.data().size()
                                ? fmt::format("the record at byte {}", recording.data_offset() + position)
                                : "a compressed record";
  throw Error(fmt::format("{} is damaged: {} {}", recording.path(), place, fault),
              "Restore it from a copy, or record again. A copy that is cut before the damage gives what it holds.");
}

Bytes packed_bytes(const Recording& recording, const Record& record) {
  Cursor body(record.bytes.subspan(kRecordHeaderSize), recording.order());
  const Bytes packed = record.type == kCompressedRecord ? body.rest() : body.bytes(body.u64());
  if (!body.ok()) throw_damaged_record(recording, record);
  return packed;
}

}  // namespace

void PageReleaser::note(Bytes record) {
  const size_t offset = reinterpret_cast<uintptr_t>(record.data()) - reinterpret_cast<uintptr_t>(mapped_.data());
  if (offset >= mapped_.size()) return;
  if (noted_bytes_ >= kReleaseStep) release();
  start_ = std::min(start_, offset);
  end_ = std::max(end_, offset + record.size());
  noted_bytes_ += record.size();
}

// A fault maps the pages around it too, so this starts a little earlier.
void PageReleaser::release() {
  constexpr size_t kFaultAround = 2 << 20;
  if (noted_bytes_ == 0) return;
  const auto base = reinterpret_cast<uintptr_t>(mapped_.data());
  const uintptr_t first = base + start_ - std::min(start_, kFaultAround);
  const uintptr_t first_page = first - first % sysconf(_SC_PAGESIZE);
  madvise(reinterpret_cast<void*>(first_page), base + end_ - first_page, MADV_DONTNEED);
  start_ = SIZE_MAX;
  end_ = noted_bytes_ = 0;
}

RecordStream::RecordStream(const Recording& recording)
    : recording_(recording), rest_(recording.data()), pages_(rest_), cut_(recording.cut()) {}

RecordStream::~RecordStream() = default;

const Record* RecordStream::next() {
  while (true) {
    if (!unpacked_.empty() && take(unpacked_)) break;
    if (decompressor_ && decompressor_->has_more()) {
      unpack();
      continue;
    }
    if (!take(rest_)) {
      cut_ = cut_ || !rest_.empty() || !unpacked_.empty();
      return nullptr;
    }
    pages_.note(record_.bytes);
    if (record_.type != kCompressedRecord && record_.type != kCompressed2Record) break;
    if (!decompressor_) decompressor_ = std::make_unique<Decompressor>();
    unpacked_size_ = 0;
    decompressor_->feed(packed_bytes(recording_, record_));
  }
  identify();
  return &record_;
}

void RecordStream::unpack() {
  const size_t size_before = unpacked_.size();
  if (const char* fault = decompressor_->unpack(unpacked_)) {
    throw_damaged(recording_, {}, fmt::format("cannot be unpacked: {}", fault));
  }
  unpacked_size_ += unpacked_.size() - size_before;
  if (unpacked_size_ > kMaxUnpackedSize) {
    throw_damaged(recording_, {},
                  fmt::format("unpacks to more than {} MB, which is the limit", kMaxUnpackedSize >> 20));
  }
}

// Moves the first record of `source` to record_, if it is all there.
bool RecordStream::take(Bytes& source) {
  const uint64_t size = framed_size(source, recording_.order());
  if (size > source.size()) {
    const bool end_is_known = &source == &rest_ && !recording_.is_pipe() && !cut_;
    if (end_is_known && !source.empty()) throw_damaged(recording_, source, "runs past the end of the data");
    return false;
  }
  if (size < kRecordHeaderSize) {
    // A crash can leave zeros where the last writes should be.
    if (cut_ && &source == &rest_) return false;
    throw_damaged(recording_, source, fmt::format("has the size {}", size));
  }
  record_.type = header_of(source, recording_.order()).type;
  record_.bytes = source.first(size);
  source = source.subspan(size);
  // Each header's place is known only from the one before, so the CPU cannot look ahead by itself.
  constexpr size_t kAhead = 4096;
  constexpr size_t kCacheLine = 64;
  const size_t end = std::min<size_t>(source.size(), kAhead + std::min<size_t>(size, kAhead / 4));
  for (size_t at = kAhead; at < end; at += kCacheLine) __builtin_prefetch(&source[at]);
  return true;
}

void RecordStream::identify() {
  const std::vector<Event>& events = recording_.events();
  record_.event = 0;
  // The id has the same place in all events, and is 0 in records that perf made up.
  const uint64_t id = events.size() > 1 ? event_id_of(record_.bytes, events[0].attr, recording_.order()) : 0;
  if (const std::optional<uint32_t> event = id != 0 ? recording_.event_with_id(id) : 0) {
    record_.event = *event;
  } else if (record_.type == PERF_RECORD_SAMPLE) {
    throw_damaged(recording_, record_.bytes, fmt::format("is a sample with the id {}, which no event has", id));
  }
  record_.time = time_of(record_.bytes, events[record_.event].attr, recording_.order());
  if (record_.time == UINT64_MAX) record_.time = 0;
}

OrderedStream::OrderedStream(const Recording& recording)
    : stream_(recording), pages_(recording.data()), sortable_(recording.events()[0].attr.sample_id_all) {}

const Record* OrderedStream::next() {
  while (true) {
    if (const Record* ready = sorter_.pop()) {
      --waiting_records_;
      pages_.note(ready->bytes);
      return ready;
    }
    if (finished_) return nullptr;
    while (!blocks_.empty() && blocks_.front().first + 2 <= round_) blocks_.pop_front();
    const Record* record = stream_.next();
    if (record == nullptr) {
      sorter_.finish();
      finished_ = true;
    } else if (record->type == kFinishedRound) {
      sorter_.end_round();
      ++round_;
    } else if (record->time == 0 || !sortable_) {
      return record;
    } else {
      if (stream_.decompressor_) keep_block();
      ++waiting_records_;
      sorter_.push(*record);
    }
  }
}

void OrderedStream::keep_block() {
  const auto& block = stream_.decompressor_->block();
  if (blocks_.empty() || blocks_.back().second != block) blocks_.emplace_back(round_, block);
  blocks_.back().first = round_;
  // The sorter's vector can have twice the room that it needs.
  if (blocks_.size() * block->size() + 2 * waiting_records_ * sizeof(Record) <= kMaxWaitingBytes) return;
  throw Error(
      fmt::format("{} has more than {} MB of compressed records that must be sorted at once, which is the limit",
                  stream_.recording_.path(), kMaxWaitingBytes >> 20),
      "Record again without -z, or with a smaller -m.");
}

std::string cut_notice(const Recording& recording) {
  return fmt::format("{} is cut short, as when its recorder is killed; this is what it holds.", recording.path());
}

void throw_damaged_record(const Recording& recording, const Record& record) {
  throw_damaged(recording, record.bytes, fmt::format("is too short for its type, {}", record.type));
}

}  // namespace jitprof::perfdata
