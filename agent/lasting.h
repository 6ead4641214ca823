#pragma once

#include <array>
#include <new>
#include <utility>

namespace jitprof::agent {

/// Makes the one object of its type. It is never destroyed: daemon threads still get events while the process exits.
template <typename T, typename... Arguments>
T* make_lasting(Arguments&&... arguments) {
  alignas(T) static constinit std::array<char, sizeof(T)> storage{};  // NOLINT(bugprone-dynamic-static-initializers)
  return new (storage.data()) T(std::forward<Arguments>(arguments)...);
}

}  // namespace jitprof::agent
