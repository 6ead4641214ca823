#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/bytes.h"

namespace jitprof {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Writes all of `data`, at `offset` if one is given. Returns 0 or the errno value.
inline int write_fully(int descriptor, Bytes data, off_t offset = -1) {
  while (!data.empty()) {
    const ssize_t written =
        offset < 0 ? write(descriptor, data.data(), data.size()) : pwrite(descriptor, data.data(), data.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return errno;
    data = data.subspan(written);
    if (offset >= 0) offset += written;
  }
  return 0;
}

}  // namespace jitprof
