#include "symbols/timeline.h"

#include <doctest/doctest.h>

#include <random>

#include "symbols/address_map.h"

namespace jitprof::symbols {
namespace {

int code_at(const Timeline& timeline, uint64_t address, uint64_t time) {
  const Placement* placement = timeline.find(address, time).placement;
  return placement == nullptr ? -1 : static_cast<int>(placement->code);
}

Placement method(uint32_t code, uint64_t address, uint64_t size, uint64_t time) {
  return {.address = address, .size = size, .reported_at = time, .code = code};
}

Placement stub(uint32_t code, uint64_t address, uint64_t size, uint64_t time) {
  Placement placement = method(code, address, size, time);
  placement.is_stub = true;
  return placement;
}

TEST_CASE("code counts from the previous occupant's unload to its own") {
  const Timeline timeline({method(0, 100, 50, 10), method(1, 120, 50, 40)}, {{20, 100}, {60, 120}});
  CHECK(code_at(timeline, 130, 0) == 0);
  CHECK(code_at(timeline, 130, 19) == 0);
  CHECK(code_at(timeline, 130, 20) == 1);
  CHECK(code_at(timeline, 160, 0) == 1);
  CHECK(code_at(timeline, 110, 20) == -1);
  CHECK(code_at(timeline, 130, 60) == -1);
}

TEST_CASE("an unload may be earlier than the report of its own load") {
  const Timeline timeline({method(0, 100, 50, 10), method(1, 100, 50, 40), method(2, 100, 50, 41)},
                          {{20, 100}, {30, 100}});
  CHECK(code_at(timeline, 100, 15) == 0);
  CHECK(code_at(timeline, 100, 25) == 1);
  CHECK(code_at(timeline, 100, 35) == 2);
}

TEST_CASE("code with no unload ends as a whole at its successor's report") {
  const Timeline timeline({method(0, 100, 100, 10), method(1, 100, 20, 30), method(2, 150, 20, 50)}, {});
  CHECK(code_at(timeline, 110, 29) == 0);
  CHECK(code_at(timeline, 110, 30) == 1);
  CHECK(code_at(timeline, 160, 30) == 2);
  CHECK(code_at(timeline, 190, 30) == -1);
}

TEST_CASE("the smallest stub wins, in whichever order they come") {
  const Timeline timeline({stub(0, 0x1010, 16, 1), stub(1, 0x1000, 0x9000, 2), stub(2, 0x1040, 16, 30),
                           stub(1, 0x1000, 0x9000, 40), stub(0, 0x1010, 16, 41)},
                          {});
  for (const uint64_t time : {0, 5, 35, 50}) {
    CHECK(code_at(timeline, 0x1011, time) == 0);
    CHECK(code_at(timeline, 0x1041, time) == 2);
    CHECK(code_at(timeline, 0x8000, time) == 1);
  }
}

TEST_CASE("without unloads, only an address's first code is looked ahead to") {
  const Timeline timeline({method(0, 100, 50, 10), method(1, 120, 50, 40)});
  CHECK(code_at(timeline, 130, 0) == 0);
  CHECK(code_at(timeline, 130, 39) == 0);
  CHECK(code_at(timeline, 130, 40) == 1);
  CHECK(code_at(timeline, 160, 0) == 1);
}

TEST_CASE("a churning code cache with late reports gives no wrong name") {
  struct Run {
    uint64_t address;
    uint64_t time;
    int code;
  };
  std::mt19937_64 random(1);
  std::vector<Placement> placements;
  std::vector<jitdump::Unload> unloads;
  std::vector<Placement> live;
  std::vector<Run> runs;
  uint64_t reported_at = 0;
  for (uint64_t time = 10; time < 30'000; time += 10) {
    reported_at = std::max(reported_at, time + random() % 500);
    const uint64_t size = 16 << random() % 13;
    const Placement added = method(placements.size(), random() % 4096 * 64, size, reported_at);
    std::erase_if(live, [&](const Placement& old) {
      const bool overlaps = old.address < added.address + added.size && added.address < old.address + old.size;
      if (overlaps) unloads.push_back({time, old.address});
      return overlaps;
    });
    live.push_back(placements.emplace_back(added));
    for (const Placement& running : {added, live[random() % live.size()]}) {
      runs.push_back({running.address + random() % running.size, time + random() % 10, static_cast<int>(running.code)});
    }
  }
  const Timeline timeline(placements, unloads);
  for (const Run& run : runs) {
    REQUIRE(code_at(timeline, run.address, run.time) == run.code);
    REQUIRE(code_at(timeline, run.address, timeline.find(run.address, run.time).holds_until - 1) == run.code);
  }
}

TEST_CASE("an address map agrees with an array") {
  std::mt19937 random(2);
  AddressMap<int> map;
  std::vector<int> truth(200);
  for (int value = 1; value < 200; ++value) {
    const size_t start = random() % 170;
    const size_t end = start + random() % 30;
    map.assign(start, end, value);
    std::fill(truth.begin() + start, truth.begin() + end, value);
    for (size_t at = 0; at < truth.size(); ++at) REQUIRE((map.find(at) ? map.find(at)->value : 0) == truth[at]);
  }
}

}  // namespace
}  // namespace jitprof::symbols
