#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace jitprof {

Descriptor open_file(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throw file_error((flags & O_CREAT) != 0 ? "create" : "open", path, errno);
  return file;
}

void write_bytes(const Descriptor& file, const std::string& path, Bytes data, off_t offset) {
  if (const int error = write_fully(file.get(), data, offset)) throw file_error("write", path, error);
}

std::optional<std::string> read_file(const std::string& path, size_t expected_size) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  text.reserve(expected_size);
  std::array<char, 16384> block;
  ssize_t size = 0;
  while ((size = read(file.get(), block.data(), block.size())) > 0) text.append(block.data(), size);
  if (size < 0) return std::nullopt;
  return text;
}

void delete_recording(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove(path, ignored);
  std::filesystem::remove_all(jit_folder_of(path), ignored);
}

void make_private_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw file_error("create", path, errno);
}

MappedFile::MappedFile(const std::string& path) {
  // O_NONBLOCK: a path from a recording may name a FIFO, whose open would hang.
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw file_error("read", path, errno);
  if (S_ISDIR(status.st_mode)) throw file_error("read", path, EISDIR);
  if (!S_ISREG(status.st_mode)) throw Error(path + " is not a regular file", "Save its content to a file first.");
  if (status.st_size == 0) return;
  void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw file_error("map", path, errno);
  bytes_ = {static_cast<const uint8_t*>(start), static_cast<size_t>(status.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat status{};
  if (path_ == "-" || path_ == "/dev/stdout") {
    // A reader that leaves, as head does, ends us quietly, even if our parent ignores the signal.
    std::signal(SIGPIPE, SIG_DFL);
    file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    file_ = open_file(path_, O_WRONLY);
  } else {
    temporary_ = path_ + ".XXXXXX";
    file_ = Descriptor(mkostemp(temporary_.data(), O_CLOEXEC));
  }
  if (!file_) throw file_error("create", path_, errno);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::commit() {
  if (!temporary_.empty() && std::rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw file_error("replace", path_, errno);
  }
  temporary_.clear();
}

}  // namespace jitprof
