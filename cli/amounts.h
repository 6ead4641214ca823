#pragma once

#include <charconv>
#include <cstdint>
#include <map>
#include <string_view>

namespace jitprof::cli {

using Units = std::map<std::string_view, uint64_t>;

/// 0 unless the text is a number and one of the units.
inline uint64_t amount_in(std::string_view text, const Units& units) {
  uint64_t number = 0;
  const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
  const auto unit = units.find({end, text.end()});
  return unit == units.end() || __builtin_mul_overflow(number, unit->second, &number) ? 0 : number;
}

inline uint64_t size_in(std::string_view text) {
  return amount_in(text, {{"B", 1}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}});
}

}  // namespace jitprof::cli
