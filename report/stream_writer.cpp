#include "report/gzip.h"

#include <fcntl.h>
#include <zlib.h>

#include "base/error.h"

namespace jitprof::report {

void write_gzip(std::string_view content, OutputFile& out) {
  gzFile file = gzdopen(fcntl(out.descriptor().get(), F_DUPFD_CLOEXEC, 0), "wb1");
  if (file == nullptr) throw_system_error("gzdopen");
  const bool is_written = gzfwrite(content.data(), 1, content.size(), file) == content.size();
  if (gzclose(file) != Z_OK || !is_written) throw file_error("write", out.path(), errno);
}

}  // namespace jitprof::report
