#pragma once

#include "base/file.h"

struct gzFile_s;

namespace jitprof::report {

/// Writes an export while it is made, so that it is never all in memory. Throws Error.
class StreamWriter {
 public:
  StreamWriter(OutputFile& out, bool uses_gzip);
  StreamWriter(const StreamWriter&) = delete;
  ~StreamWriter();

  /// What waits to be written. Append to it, and call write_if_full() now and then.
  std::string& bytes() { return bytes_; }
  void write_if_full() {
    if (bytes_.size() >= kWriteSize) write();
  }
  void finish();

 private:
  static constexpr size_t kWriteSize = 1 << 18;

  void write();

  OutputFile& out_;
  gzFile_s* gzip_ = nullptr;
  std::string bytes_;
};

}  // namespace jitprof::report
