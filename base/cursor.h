#pragma once

#include <cstring>

#include "base/bytes.h"

namespace jitprof {

/// The one bounds-checked decoder. A read past the end yields zeros and clears ok() for good,
/// so a parser reads all its fields and checks once.
class Cursor {
 public:
  explicit Cursor(Bytes data, std::endian order = std::endian::native) : data_(data), order_(order) {}

  bool ok() const { return ok_; }
  size_t position() const { return position_; }
  size_t remaining() const { return data_.size() - position_; }
  std::endian order() const { return order_; }

  template <std::integral T>
  T read() {
    T value = 0;
    if (const Bytes raw = bytes(sizeof(T)); !raw.empty()) std::memcpy(&value, raw.data(), sizeof(T));
    return in_order(value, order_);
  }
  uint8_t u8() { return read<uint8_t>(); }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }

  Bytes bytes(uint64_t size) {
    if (size > remaining()) return fail();
    position_ += size;
    return data_.subspan(position_ - size, size);
  }

  /// The bytes of `count` elements; safe for any count that a file may claim.
  Bytes array(uint64_t count, size_t element_size) {
    uint64_t size = 0;
    return __builtin_mul_overflow(count, element_size, &size) ? fail() : bytes(size);
  }

  Bytes rest() { return bytes(remaining()); }
  void skip(uint64_t size) { bytes(size); }

  void seek(uint64_t position) {
    if (!ok_) return;
    position_ = 0;
    skip(position);
  }

  /// A cursor over the next `size` bytes.
  Cursor sub(uint64_t size) {
    Cursor part(bytes(size), order_);
    part.ok_ = ok_;
    return part;
  }

  /// Text up to and including a NUL, which must be there.
  std::string_view c_string() {
    const size_t length = text_of(data_.subspan(position_)).find('\0');
    if (length == std::string_view::npos) return text_of(fail());
    return text_of(bytes(length + 1)).substr(0, length);
  }

  /// Text in a field of `size` bytes, up to the first NUL if there is one.
  std::string_view padded_string(uint64_t size) {
    const std::string_view field = text_of(bytes(size));
    return field.substr(0, field.find('\0'));
  }

 private:
  Bytes fail() {
    ok_ = false;
    position_ = data_.size();
    return {};
  }

  Bytes data_;
  size_t position_ = 0;
  std::endian order_;
  bool ok_ = true;
};

}  // namespace jitprof
