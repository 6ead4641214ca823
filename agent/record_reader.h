#pragma once

#include "base/cursor.h"
#include "base/descriptor.h"
#include "base/pod_vector.h"
#include "jitdump/dump_format.h"

namespace jitprof::agent {

/// Reads back a part of a dump or side file. With a mapping, whoever cut the file short would kill the JVM.
class RecordReader {
 public:
  RecordReader(const Descriptor& file, uint64_t start, uint64_t end) : file_(file.get()), offset_(start), end_(end) {}

  /// 0 or the errno value.
  int error() const { return error_; }

  /// False at the end, and after an error.
  bool next() {
    start_ += std::exchange(size_, 0);
    if ((offset_ == end_ && start_ == buffer_.size()) || !fill(jitdump::kRecordPrefixSize)) return false;
    Cursor prefix(buffer_.span().subspan(start_));
    type_ = prefix.u32();
    size_ = prefix.u32();
    time_ = prefix.u64();
    return size_ >= jitdump::kRecordPrefixSize ? fill(size_) : fail(EIO);
  }

  template <typename Type>
  bool is(Type type) const {
    return type_ == static_cast<uint32_t>(type);
  }
  uint64_t time() const { return time_; }
  Bytes whole() const { return buffer_.span().subspan(start_, size_); }
  Cursor body() const { return Cursor(whole().subspan(jitdump::kRecordPrefixSize)); }

 private:
  static constexpr uint64_t kReadSize = 128 << 10;

  bool fail(int error) {
    error_ = error;
    return false;
  }

  bool fill(size_t needed) {
    const size_t held = buffer_.size() - start_;
    if (held >= needed) return true;
    if (needed - held > end_ - offset_) return fail(EIO);
    if (held != 0) std::memmove(buffer_.data(), buffer_.data() + start_, held);
    buffer_.truncate(held);
    start_ = 0;
    const size_t added = std::min(std::max<uint64_t>(needed - held, kReadSize), end_ - offset_);
    uint8_t* room = buffer_.extend(added);
    if (room == nullptr) return fail(ENOMEM);
    const ssize_t count = pread(file_, room, added, offset_);
    offset_ += added;
    return std::cmp_equal(count, added) || fail(count < 0 ? errno : EIO);
  }

  int file_;
  uint64_t offset_;
  uint64_t end_;
  int error_ = 0;
  PodVector<uint8_t> buffer_;
  size_t start_ = 0;
  uint32_t size_ = 0;
  uint32_t type_ = 0;
  uint64_t time_ = 0;
};

}  // namespace jitprof::agent
