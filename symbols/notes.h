#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace jitprof::symbols {

/// Sentences for the reader of a profile, each once, in the order in which they came up.
class Notes {
 public:
  void add(std::string note) {
    if (std::ranges::find(all_, note) == all_.end()) all_.push_back(std::move(note));
  }
  const std::vector<std::string>& all() const { return all_; }

 private:
  std::vector<std::string> all_;
};

}  // namespace jitprof::symbols
