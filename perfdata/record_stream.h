#pragma once

#include <deque>
#include <memory>

#include "perfdata/recording.h"
#include "perfdata/sorter.h"

namespace jitprof::perfdata {

struct Record {
  uint32_t type = 0;   ///< PERF_RECORD_* or a ToolRecordType
  uint32_t event = 0;  ///< index in Recording::events(); 0 if the record names none
  uint64_t time = 0;   ///< 0 if it has none
  Bytes bytes;         ///< from the header on, with the payload that follows AUXTRACE and TRACING_DATA
};

class Decompressor;

/// Gives the pages of records that were read back to the kernel, so that resident memory does not follow the file's
/// size. Any that are needed again are read again.
class PageReleaser {
 public:
  explicit PageReleaser(Bytes mapped) : mapped_(mapped) {}
  PageReleaser(const PageReleaser&) = delete;
  ~PageReleaser() { release(); }

  /// Before `record` is used. It need not lie in the mapping.
  void note(Bytes record);

 private:
  void release();

  Bytes mapped_;
  // What was noted since the last release, as offsets.
  size_t start_ = SIZE_MAX;
  size_t end_ = 0;
  size_t noted_bytes_ = 0;
};

/// A recording's records in file order, with compressed ones unpacked.
class RecordStream {
 public:
  /// Of one compressed record. perf's hold at most one ring's content, by default 512 KB.
  static constexpr uint64_t kMaxUnpackedSize = 256 << 20;

  explicit RecordStream(const Recording& recording);
  ~RecordStream();

  /// Null at the end. The record and its bytes last until the next call. Throws Error at a damaged record.
  const Record* next();

  /// Once next() gave null: whether the recording lacks its end. See cut_notice().
  bool cut() const { return cut_; }
  /// How many bytes of Recording::data() have been read.
  uint64_t position() const { return recording_.data().size() - rest_.size(); }

 private:
  friend class OrderedStream;

  bool take(Bytes& source);
  void unpack();
  void identify();

  const Recording& recording_;
  Bytes rest_;
  Bytes unpacked_;  ///< what is left of the decompressor's latest block
  std::unique_ptr<Decompressor> decompressor_;
  uint64_t unpacked_size_ = 0;  ///< of the latest compressed record
  PageReleaser pages_;
  Record record_;
  bool cut_;
};

/// A recording's records in time order, and in file order among equal times. As in perf, a record with no time comes
/// as soon as it is read, and a recording without sample_id_all keeps its file order. FINISHED_ROUND is left out.
/// Holds two rounds of records; of a file with no rounds, 32 bytes for each record, and all that was compressed.
/// Throws Error if what was compressed takes more than kMaxWaitingBytes.
class OrderedStream {
 public:
  /// Twice what two rounds of perf's take with 512 CPUs.
  static constexpr uint64_t kMaxWaitingBytes = 1 << 30;

  explicit OrderedStream(const Recording& recording);

  /// As RecordStream::next().
  const Record* next();
  /// Some of the records that next() will give, in that order. They last until it has gone past the last of them.
  std::span<const Record> ahead() const { return sorter_.ready(); }
  bool cut() const { return stream_.cut(); }
  uint64_t position() const { return stream_.position(); }

 private:
  void keep_block();

  RecordStream stream_;
  Sorter<Record> sorter_;
  PageReleaser pages_;
  uint64_t waiting_records_ = 0;
  bool sortable_;
  bool finished_ = false;
  uint64_t round_ = 0;
  /// Unpacked bytes that waiting records point into, each with the last round that used them.
  std::deque<std::pair<uint64_t, std::shared_ptr<const void>>> blocks_;
};

/// The sentence that tells the user of a cut recording.
std::string cut_notice(const Recording& recording);

/// Throws the Error for a record that a decode function refused.
[[noreturn]] void throw_damaged_record(const Recording& recording, const Record& record);

/// Unwraps what a decode function gave for `record`, or throws that Error.
template <typename Decoded>
Decoded checked(std::optional<Decoded>&& decoded, const Recording& recording, const Record& record) {
  if (!decoded) throw_damaged_record(recording, record);
  return *decoded;
}

}  // namespace jitprof::perfdata
