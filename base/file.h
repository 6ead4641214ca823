#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace jitprof {

/// Opens with O_CLOEXEC; new files are readable by their owner only. Throws Error.
Descriptor open_file(const std::string& path, int flags);

/// Writes all of `data`, at `offset` if one is given. Throws Error, naming `path`.
void write_bytes(const Descriptor& file, const std::string& path, Bytes data, off_t offset = -1);

/// Reads a file to its end; works in /proc, where sizes are unknown. Up to `expected_size`, the text is never moved.
std::optional<std::string> read_file(const std::string& path, size_t expected_size = 0);

/// Makes a folder that only its owner can enter, unless it exists. Throws Error.
void make_private_folder(const std::string& path);

/// The folder that belongs to a recording.
inline std::string jit_folder_of(const std::string& recording) { return recording + ".jit"; }

/// With its folder, as far as that is possible.
void delete_recording(const std::string& path);

/// A regular file, mapped read-only.
class MappedFile {
 public:
  MappedFile() = default;
  explicit MappedFile(const std::string& path);
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedFile();

  Bytes bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

/// Output that appears under its name only on commit(), so a failure never damages an earlier file.
/// "-" is standard output; devices and pipes are written in place.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const Descriptor& descriptor() const { return file_; }
  const std::string& path() const { return path_; }
  void write(std::string_view text) { write_bytes(file_, path_, bytes_of(text)); }
  void commit();

 private:
  std::string path_;
  std::string temporary_;
  Descriptor file_;
};

}  // namespace jitprof
