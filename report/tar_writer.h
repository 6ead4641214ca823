#pragma once

#include <memory>

#include "base/file.h"

struct archive;

namespace jitprof::report {

/// Writes a tar file, compressed with gzip, whose files only their owner can read. All members throw Error.
class TarWriter {
 public:
  explicit TarWriter(OutputFile& out);

  void add(const std::string& name, Bytes content);
  /// For a file that is mapped read-only, whose pages it gives back as it goes.
  void add_mapped(const std::string& name, Bytes content);
  /// Another name for a file that was added.
  void link(const std::string& name, const std::string& earlier_name);
  void finish();

 private:
  void add_header(const std::string& name, size_t size, const char* linked_name);
  void check(int64_t result) const;

  const OutputFile& out_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace jitprof::report
