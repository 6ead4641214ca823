#pragma once

#include "base/bytes.h"
#include "base/pod_vector.h"

namespace jitprof {

/// Cursor's counterpart: builds bytes in a chosen byte order. Safe inside the JVM; see PodVector for ok().
class Encoder {
 public:
  explicit Encoder(std::endian order = std::endian::native) : order_(order) {}

  bool ok() const { return buffer_.ok(); }
  size_t size() const { return buffer_.size(); }
  Bytes view() const { return buffer_.span(); }
  std::endian order() const { return order_; }
  void clear() { buffer_.clear(); }
  void truncate(size_t size) { buffer_.truncate(size); }

  template <std::integral T>
  void write(T value) {
    value = in_order(value, order_);
    if (uint8_t* slot = buffer_.extend(sizeof(T))) std::memcpy(slot, &value, sizeof(T));
  }
  void u8(uint8_t value) { write(value); }
  void u16(uint16_t value) { write(value); }
  void u32(uint32_t value) { write(value); }
  void u64(uint64_t value) { write(value); }

  void bytes(Bytes data) { buffer_.append(data); }

  void c_string(std::string_view text) {
    bytes(bytes_of(text));
    u8(0);
  }

  void zeros(size_t count) {
    if (uint8_t* slot = buffer_.extend(count)) std::memset(slot, 0, count);
  }

  /// Pads what was written since `start` to a multiple of `alignment`.
  void pad(size_t alignment, size_t start = 0) { zeros(align_up(size() - start, alignment) - (size() - start)); }

  /// Fills in a value, such as a size, that was not known when its place was written.
  template <std::integral T>
  void patch(size_t position, T value) {
    value = in_order(value, order_);
    if (position + sizeof(T) <= size()) std::memcpy(buffer_.data() + position, &value, sizeof(T));
  }

 private:
  PodVector<uint8_t> buffer_;
  std::endian order_;
};

}  // namespace jitprof
