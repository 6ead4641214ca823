#include "agent/survivors.h"

#include <functional>

#include "jitdump/nested_stubs.h"

namespace jitprof::agent {
namespace {

uint64_t end_of(const WrittenCode& code) { return code.address + code.size; }

bool replaces(const WrittenCode& later, const WrittenCode& earlier) {
  return later.reported_at > earlier.reported_at && end_of(earlier) > later.address &&
         !jitdump::are_nested_stubs(later, earlier);
}

}  // namespace

bool date_replaced_code(std::span<WrittenCode> code) {
  struct Candidate {
    WrittenCode* code;
    /// The highest end of this one and those at lower addresses.
    uint64_t reach;
  };
  PodVector<Candidate> all;
  for (WrittenCode& one : code) {
    if (one.gone_at == WrittenCode::kNever) all.push_back({.code = &one, .reach = 0});
  }
  const std::span candidates(all.data(), all.size());
  const auto address_of = [](const Candidate& candidate) { return candidate.code->address; };
  std::ranges::sort(candidates, {}, address_of);
  uint64_t reach = 0;
  for (Candidate& candidate : candidates) candidate.reach = reach = std::max(reach, end_of(*candidate.code));

  for (const WrittenCode& later : code) {
    auto after = std::ranges::lower_bound(candidates, end_of(later), {}, address_of);
    for (; after != candidates.begin() && after[-1].reach > later.address; --after) {
      WrittenCode& earlier = *after[-1].code;
      if (replaces(later, earlier)) earlier.gone_at = std::min(earlier.gone_at, later.reported_at);
    }
  }
  return all.ok();
}

bool find_horizon(std::span<const WrittenCode> code, uint64_t room, uint64_t least_history, uint64_t& horizon) {
  PodVector<const WrittenCode*> all_gone;
  for (const WrittenCode& one : code) {
    if (one.gone_at != WrittenCode::kNever) {
      all_gone.push_back(&one);
    } else {
      room -= std::min<uint64_t>(room, one.bytes_in_files);
    }
  }
  room = std::max(room, least_history);
  const std::span gone(all_gone.data(), all_gone.size());
  std::ranges::sort(gone, std::greater(), &WrittenCode::gone_at);
  horizon = 0;
  for (const WrittenCode* one : gone) {
    if (one->bytes_in_files > room) {
      horizon = one->gone_at + 1;
      break;
    }
    room -= one->bytes_in_files;
  }
  return all_gone.ok();
}

}  // namespace jitprof::agent
