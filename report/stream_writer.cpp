#include "report/stream_writer.h"

#include <fcntl.h>
#include <zlib.h>

#include "base/error.h"

namespace jitprof::report {

StreamWriter::StreamWriter(OutputFile& out, bool uses_gzip) : out_(out) {
  if (!uses_gzip) return;
  gzip_ = gzdopen(fcntl(out.descriptor().get(), F_DUPFD_CLOEXEC, 0), "wb1");
  if (gzip_ == nullptr) throw_system_error("gzdopen");
}

StreamWriter::~StreamWriter() { gzclose(gzip_); }

void StreamWriter::write() {
  if (gzip_ == nullptr) {
    out_.write(bytes_);
  } else if (gzfwrite(bytes_.data(), 1, bytes_.size(), gzip_) != bytes_.size()) {
    throw file_error("write", out_.path(), errno);
  }
  bytes_.clear();
}

void StreamWriter::finish() {
  write();
  if (gzip_ != nullptr && gzclose(std::exchange(gzip_, nullptr)) != Z_OK) throw file_error("write", out_.path(), errno);
}

}  // namespace jitprof::report
