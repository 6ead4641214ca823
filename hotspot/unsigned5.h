#pragma once

// Pack200's UNSIGNED5, in which the VM keeps line tables, scopes and fields.

#include "base/cursor.h"

namespace jitprof::hotspot {

inline uint32_t read_unsigned5(Cursor& in, int version) {
  // JDK-8292758 keeps zero bytes out, and no table says so.
  constexpr int kFirstVersionWithoutZeroBytes = 20;
  const uint32_t excluded_bytes = version >= kFirstVersionWithoutZeroBytes ? 1 : 0;
  uint32_t sum = 0;
  for (int shift = 0; shift <= 24; shift += 6) {
    const uint32_t byte = in.u8();
    sum += (byte - excluded_bytes) << shift;
    if (byte < 192) break;
  }
  return sum;
}

/// The sign is in the lowest bit.
inline int32_t read_signed5(Cursor& in, int version) {
  const uint32_t bits = read_unsigned5(in, version);
  return static_cast<int32_t>((bits >> 1) ^ -(bits & 1));
}

}  // namespace jitprof::hotspot
