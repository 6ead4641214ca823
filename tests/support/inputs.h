#pragma once

// For tests that feed a parser good, cut and damaged input.

#include <fmt/core.h>

#include <array>
#include <random>
#include <string>

#include "base/bytes.h"
#include "base/error.h"

namespace jitprof::test {

inline constexpr std::array kByteOrders = {std::endian::little, std::endian::big};

/// A copy with a few bytes changed, often to the values that sizes and counts fail at.
inline std::string mutated(std::string_view original, std::mt19937& random) {
  std::string copy(original);
  for (unsigned left = 1 + random() % 4; left > 0; --left) {
    const std::array<uint32_t, 4> values = {0, 0xFF, 0x80, static_cast<uint32_t>(random())};
    copy[random() % copy.size()] = static_cast<char>(values[random() % values.size()]);
  }
  return copy;
}

/// Several values as one text, which a single check compares and shows.
template <typename... Values>
std::string listed(const Values&... values) {
  return (fmt::format("{}; ", values) + ...);
}

/// The message of the Error that `action` throws; empty if it throws none.
template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace jitprof::test
