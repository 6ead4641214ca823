#include "symbols/timeline.h"

#include <algorithm>

#include "jitdump/nested_stubs.h"
#include "symbols/address_map.h"

namespace jitprof::symbols {
namespace {

constexpr unsigned kSmallestBlockBits = 11;
constexpr unsigned kBitsPerLevel = 4;
/// Stubs nest three deep and are repeated once per replay. The limit keeps a hostile dump from costing more.
constexpr int kMaxStubNeighbours = 32;

uint64_t end_of(const Placement& placement) { return placement.address + placement.size; }

bool holds(const Placement& placement, uint64_t address) { return address - placement.address < placement.size; }

}  // namespace

Timeline::Timeline(std::vector<Placement> placements) : placements_(std::move(placements)) {
  std::erase_if(placements_, [](const Placement& placement) { return end_of(placement) <= placement.address; });
  if (!std::ranges::is_sorted(placements_, {}, &Placement::reported_at)) {
    std::ranges::stable_sort(placements_, {}, &Placement::reported_at);
  }
  for (uint32_t number = 0; number < placements_.size(); ++number) {
    const Placement& placement = placements_[number];
    unsigned bits = kSmallestBlockBits;
    while (bits < 63 && (placement.size - 1) >> bits != 0) bits += kBitsPerLevel;
    auto level = std::ranges::find(levels_, bits, &Level::block_bits);
    if (level == levels_.end()) level = levels_.insert(level, {.block_bits = bits});
    const uint64_t first = placement.address >> bits;
    const uint64_t last = (end_of(placement) - 1) >> bits;
    level->entries.push_back({first, number});
    if (last != first) level->entries.push_back({last, number});
  }
  for (Level& level : levels_) {
    std::ranges::stable_sort(level.entries, {}, &Entry::block);
    level.blocks.reserve(level.entries.size());
    for (uint32_t at = 0; at < level.entries.size(); ++at) {
      level.blocks.try_emplace(level.entries[at].block, at, at).first->second.second = at + 1;
    }
  }
}

std::span<const Timeline::Entry> Timeline::Level::entries_at(uint64_t address) const {
  const auto found = blocks.find(address >> block_bits);
  if (found == blocks.end()) return {};
  return {entries.begin() + found->second.first, entries.begin() + found->second.second};
}

Timeline::Timeline(std::vector<Placement> placements, std::vector<jitdump::Unload> unloads)
    : Timeline(std::move(placements)) {
  knows_unloads_ = true;
  pair_unloads(std::move(unloads));
  end_replaced_code();
}

// An unload carries the best-known time, which can lie before the late report of its own load.
void Timeline::pair_unloads(std::vector<jitdump::Unload> unloads) {
  std::vector<Placement*> loads;
  for (Placement& placement : placements_) {
    if (!placement.is_stub) loads.push_back(&placement);
  }
  std::ranges::stable_sort(loads, {}, &Placement::address);
  std::ranges::sort(unloads, {}, [](const jitdump::Unload& unload) { return std::pair(unload.address, unload.time); });

  auto unpaired = loads.begin();
  for (const jitdump::Unload& unload : unloads) {
    auto load = std::partition_point(unpaired, loads.end(), [&](const Placement* placement) {
      return std::pair(placement->address, placement->reported_at) <= std::pair(unload.address, unload.time);
    });
    if (load != unpaired && load[-1]->address == unload.address) --load;
    if (load == loads.end() || (*load)->address != unload.address) continue;
    (*load)->ends_at = unload.time;
    unpaired = load + 1;
  }
}

// Code that lost one byte to other code is gone as a whole, with or without an unload.
void Timeline::end_replaced_code() {
  AddressMap<Placement*> latest;
  for (Placement& placement : placements_) {
    latest.for_each_in(placement.address, end_of(placement), [&](const auto& range) {
      Placement& earlier = *range.value;
      if (!jitdump::are_nested_stubs(earlier, placement))
        earlier.ends_at = std::min(earlier.ends_at, placement.reported_at);
    });
    latest.assign(placement.address, end_of(placement), &placement);
  }
}

const Placement* Timeline::last_before(uint64_t address, const Placement* position) const {
  const Placement* found = nullptr;
  for (const Level& level : levels_) {
    const std::span<const Entry> near = level.entries_at(address);
    auto entry = std::ranges::lower_bound(near, position - placements_.data(), {}, &Entry::placement);
    for (; entry != near.begin(); --entry) {
      const Placement* candidate = &placements_[entry[-1].placement];
      if (found != nullptr && candidate < found) break;
      if (holds(*candidate, address)) found = candidate;
    }
  }
  return found;
}

const Placement* Timeline::first_from(uint64_t address, const Placement* position) const {
  const Placement* found = nullptr;
  for (const Level& level : levels_) {
    const std::span<const Entry> near = level.entries_at(address);
    auto entry = std::ranges::lower_bound(near, position - placements_.data(), {}, &Entry::placement);
    for (; entry != near.end(); ++entry) {
      const Placement* candidate = &placements_[entry->placement];
      if (found != nullptr && candidate > found) break;
      if (holds(*candidate, address)) found = candidate;
    }
  }
  return found;
}

Timeline::Answer Timeline::smallest_stub(uint64_t address, uint64_t time, Answer answer) const {
  const Placement* const found = answer.placement;
  for (const bool forwards : {false, true}) {
    const Placement* other = found;
    for (int step = 0; step < kMaxStubNeighbours; ++step) {
      other = forwards ? first_from(address, other + 1) : last_before(address, other);
      if (other == nullptr || !jitdump::are_nested_stubs(*other, *found)) break;
      if (other->ends_at > time && other->size < answer.placement->size) answer.placement = other;
    }
  }
  answer.holds_until = std::min(answer.holds_until, answer.placement->ends_at);
  return answer;
}

Timeline::Answer Timeline::find(uint64_t address, uint64_t time) const {
  const Placement* now = std::to_address(std::ranges::upper_bound(placements_, time, {}, &Placement::reported_at));
  const Placement* found = last_before(address, now);
  const Placement* next = first_from(address, now);
  const uint64_t next_report = next == nullptr ? kForever : next->reported_at;
  if (found == nullptr || (knows_unloads_ && found->ends_at <= time)) {
    found = next;
    while (found != nullptr && found->ends_at <= time) found = first_from(address, found + 1);
  }
  if (found == nullptr || found->ends_at <= time) return {.holds_until = next_report};
  const Answer answer{found, std::min(found->ends_at, next_report)};
  return found->is_stub ? smallest_stub(address, time, answer) : answer;
}

}  // namespace jitprof::symbols
