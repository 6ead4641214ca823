#pragma once

#include <cstddef>
#include <cstdint>

namespace jitprof::hotspot {

/// A field of one of the VM's structures, as its tables describe it. A static field's offset is its address.
struct Field {
  int64_t offset = -1;
  uint32_t width = 8;

  explicit operator bool() const { return offset != -1; }
};

/// A JVM's memory. It may hold anything, and may change or vanish between two reads.
class Memory {
 public:
  virtual bool read(uint64_t address, void* out, size_t size) = 0;
  /// Forgets whatever is cached, so that a second look sees what has changed.
  virtual void refresh() {}

  /// 0 if it cannot be read.
  template <typename T = uint64_t>
  T value(uint64_t address) {
    T result{};
    return read(address, &result, sizeof(T)) ? result : T{};
  }

  /// Zero-extended; 0 if this VM has no such field or it cannot be read.
  uint64_t field(uint64_t object, Field field) {
    uint64_t result = 0;
    return field && read(object + field.offset, &result, field.width) ? result : 0;
  }

  int64_t signed_field(uint64_t object, Field described) {
    const unsigned unused_bits = 64 - 8 * described.width;
    return static_cast<int64_t>(field(object, described) << unused_bits) >> unused_bits;
  }

  uint64_t static_field(Field described) { return field(0, described); }

 protected:
  ~Memory() = default;
};

}  // namespace jitprof::hotspot
