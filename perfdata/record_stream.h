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

/// A recording's records in file order, with compressed ones unpacked.
class RecordStream {
 public:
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
  void identify();
  void release_pages();

  const Recording& recording_;
  Bytes rest_;
  Bytes unpacked_;  ///< what is left of the decompressor's latest block
  std::unique_ptr<Decompressor> decompressor_;
  const uint8_t* released_;
  Record record_;
  bool cut_;
};

/// A recording's records in time order, and in file order among equal times. As in perf, a record with no time comes
/// as soon as it is read, and a recording without sample_id_all keeps its file order. FINISHED_ROUND is left out.
/// Holds two rounds of records; of a file with no rounds, 32 bytes for each record, and all that was compressed.
class OrderedStream {
 public:
  explicit OrderedStream(const Recording& recording);

  /// As RecordStream::next().
  const Record* next();
  bool cut() const { return stream_.cut(); }
  uint64_t position() const { return stream_.position(); }

 private:
  void keep_block();

  RecordStream stream_;
  Sorter<Record> sorter_;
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
