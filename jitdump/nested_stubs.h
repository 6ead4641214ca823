#pragma once

// Needs no C++ runtime.

namespace jitprof::jitdump {

/// Code that shares a byte with later code is gone, unless one is a stub that lies inside the other.
template <typename Code>
constexpr bool are_nested_stubs(const Code& one, const Code& other) {
  const auto encloses = [](const Code& outer, const Code& inner) {
    return outer.address <= inner.address && inner.address + inner.size <= outer.address + outer.size;
  };
  return one.is_stub && other.is_stub && (encloses(one, other) || encloses(other, one));
}

}  // namespace jitprof::jitdump
