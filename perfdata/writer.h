#pragma once

#include <memory>

#include "base/descriptor.h"
#include "base/encoder.h"
#include "perfdata/metadata.h"

namespace jitprof::perfdata {

class Compressor;

/// Writes a perf.data in file mode. From the constructor on, the file is at every moment a whole recording up to the
/// last checkpoint, also after SIGKILL or a failed write. Only a kill between two small writes within checkpoint()
/// leaves it without its features.
class Writer {
 public:
  /// `file` must be empty and seekable, and outlive the writer; `path` is for messages.
  /// A `compression_level` above 0 is zstd's. Throws Error, as append() and checkpoint() do.
  Writer(const Descriptor& file, std::string path, Metadata metadata, int compression_level = 0);
  ~Writer();

  /// May be changed at any time; each checkpoint writes them anew.
  Features& features() { return metadata_.features; }

  /// Takes whole records, in the metadata's byte order. They wait in memory for the next checkpoint,
  /// which comes by itself when about a megabyte waits.
  void append(Bytes records);

  /// Brings the file up to date. The last one finishes the file; the destructor writes nothing.
  /// After an Error the records still wait, and it can be tried again.
  void checkpoint();

  /// Where the next record will lie in a file that is not compressed.
  uint64_t offset() const { return data_offset_ + data_size_ + waiting_.size(); }

 private:
  Encoder append_features();
  void write_header(uint64_t data_size, Bytes feature_map);
  void write_waiting(size_t record_bytes, Bytes feature_map);

  const Descriptor& file_;
  std::string path_;
  Metadata metadata_;
  std::unique_ptr<Compressor> compressor_;
  Encoder uncompressed_;
  Encoder waiting_;  ///< as it will lie in the file
  uint64_t attr_size_ = 0;
  uint64_t attrs_offset_ = 0;
  uint64_t data_offset_ = 0;
  uint64_t data_size_ = 0;
  uint64_t file_size_ = 0;
};

}  // namespace jitprof::perfdata
