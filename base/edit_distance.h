#pragma once

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace jitprof {

/// The fewest edits, ignoring case, that make `query` a part of `name`.
inline size_t distance_to_part(std::string_view query, std::string_view name) {
  constexpr size_t kMaxComparedLength = 200;
  query = query.substr(0, kMaxComparedLength);
  std::vector<size_t> edits(query.size() + 1);
  std::iota(edits.begin(), edits.end(), 0);
  size_t fewest = edits.back();
  for (const unsigned char letter : name.substr(0, kMaxComparedLength)) {
    size_t diagonal = 0;
    for (size_t i = 1; i < edits.size(); ++i) {
      const bool is_same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(query[i - 1]));
      diagonal = std::exchange(edits[i], std::min({diagonal + (is_same ? 0 : 1), edits[i] + 1, edits[i - 1] + 1}));
    }
    fewest = std::min(fewest, edits.back());
  }
  return fewest;
}

}  // namespace jitprof
