#pragma once

// Which code lay at an address at a time. Plain numbers only: JitDump turns a dump's records into these.

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "jitdump/side_format.h"

namespace jitprof::symbols {

inline constexpr uint64_t kForever = UINT64_MAX;

/// One stay of a piece of code at one address.
struct Placement {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t reported_at = 0;  ///< later than the code's first run, by an unknown delay
  uint64_t ends_at = kForever;
  uint32_t code = 0;     ///< the owner's number for the code
  bool is_stub = false;  ///< stubs can lie inside each other
};

class Timeline {
 public:
  struct Answer {
    const Placement* placement = nullptr;
    /// The answer is the same from the time that was asked for up to, not including, this one.
    uint64_t holds_until = kForever;
  };

  Timeline() = default;
  /// For a writer that reports no unloads. Code counts from its report, or from the start where none came before it.
  explicit Timeline(std::vector<Placement> placements);
  /// Code counts from the end of what lay at the address before it, up to its own unload.
  Timeline(std::vector<Placement> placements, std::vector<jitdump::Unload> unloads);

  Answer find(uint64_t address, uint64_t time) const;

 private:
  /// A placement, filed under an aligned block of addresses that it touches.
  struct Entry {
    uint64_t block;
    uint32_t placement;
  };
  /// The placements that are about as large as this level's blocks, so that each is filed at most twice.
  struct Level {
    unsigned block_bits;
    std::vector<Entry> entries;
    /// Where each block's entries start and end. A search among all of them would miss the CPU's caches at each step.
    boost::unordered_flat_map<uint64_t, std::pair<uint32_t, uint32_t>> blocks;

    /// The placements near the address, in the order of their reports.
    std::span<const Entry> entries_at(uint64_t address) const;
  };

  void pair_unloads(std::vector<jitdump::Unload> unloads);
  void end_replaced_code();

  /// The nearest placements that hold `address`, on either side of `position` in the order of their reports.
  const Placement* last_before(uint64_t address, const Placement* position) const;
  const Placement* first_from(uint64_t address, const Placement* position) const;
  Answer smallest_stub(uint64_t address, uint64_t time, Answer answer) const;

  std::vector<Placement> placements_;  ///< by reported_at
  std::vector<Level> levels_;
  bool knows_unloads_ = false;
};

}  // namespace jitprof::symbols
