#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "profile/profile.h"

namespace jitprof::profile {

/// Numbers the distinct calls of a tree, in which a node is the pair of its caller and of one number.
class CallIndex {
 public:
  /// Appends the node if it is new. Only this may add to `nodes`.
  template <typename Node>
  StackId intern(std::vector<Node>& nodes, StackId caller, uint32_t callee) {
    // Most nodes come right after their caller, as part of a new chain, and are found there without the map.
    StackId id = caller == kNoStack ? 0 : caller + 1;
    if (id < nodes.size()) {
      const auto [its_caller, its_callee] = nodes[id];
      if (its_caller == caller && its_callee == callee) return id;
      id = others_.try_emplace({caller, callee}, nodes.size()).first->second;
    }
    if (id == nodes.size()) nodes.push_back({caller, callee});
    return id;
  }

 private:
  /// Not one number of 64 bits, whose alignment would make an entry a third larger.
  struct Call {
    StackId caller;
    uint32_t callee;

    bool operator==(const Call&) const = default;
    friend size_t hash_value(const Call& call) { return uint64_t{call.caller} << 32 | call.callee; }
  };

  boost::unordered_flat_map<Call, StackId> others_;
};

}  // namespace jitprof::profile
