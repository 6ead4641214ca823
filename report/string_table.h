#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <string>
#include <vector>

#include "base/text.h"

namespace jitprof::report {

/// The numbered strings of an export. Its readers print them on terminals, so all are printable. The first is empty.
class StringTable {
 public:
  StringTable() { number_of(""); }

  uint32_t number_of(std::string_view text) {
    const auto [entry, is_new] = numbers_.try_emplace(std::string(text), strings_.size());
    if (is_new) strings_.push_back(printable(text));
    return entry->second;
  }

  const std::vector<std::string>& strings() const { return strings_; }

 private:
  boost::unordered_flat_map<std::string, uint32_t> numbers_;
  std::vector<std::string> strings_;
};

}  // namespace jitprof::report
