#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

#include "profile/builder.h"
#include "profile/totals.h"

namespace jitprof::profile {
namespace {

TEST_CASE("totals agree with counting each sample by hand") {
  constexpr uint32_t kGroups = 4;
  Profile profile;
  profile.events.resize(1);
  for (uint32_t line = 0; line < 2 * kGroups; ++line) profile.frames.intern({.name = "f", .line = line});

  std::mt19937 random(3);
  TimedSample latest;
  Builder builder(profile, {}, [&](const TimedSample& sample) { latest = sample; });
  std::array<std::array<Total, kGroups>, 2> expected{};  // by thread
  for (uint64_t time = 0; time < 2000; ++time) {
    const uint32_t tid = time % 2;
    const Amount amount{1, 1 + random() % 9};
    std::vector<symbols::FrameId> frames(1 + random() % 6);
    std::set<uint32_t> groups;
    for (symbols::FrameId& frame : frames) groups.insert((frame = random() % profile.frames.size()) % kGroups);
    builder.add(0, {.tid = tid}, frames, time, amount);
    expected[tid][frames[0] % kGroups].self += amount;
    for (const uint32_t group : groups) expected[tid][group].total += amount;

    REQUIRE(latest.time == time);
    REQUIRE(profile.stacks[profile.tallies[latest.tally].stack].frame == frames[0]);
  }
  CHECK(profile.tallies.size() < profile.events[0].total.samples);

  std::vector<uint32_t> groups(profile.stacks.size());
  std::ranges::transform(profile.stacks, groups.begin(), [](const Stack& stack) { return stack.frame % kGroups; });
  Totals totals(profile, groups);
  for (const uint32_t tid : {0, 1}) {
    std::vector<const Tally*> tallies;
    for (const Tally& tally : profile.tallies) {
      if (profile.threads[tally.thread].tid == tid) tallies.push_back(&tally);
    }
    const std::vector<Total> sums = totals.sum(tallies);
    REQUIRE(sums.size() == kGroups);
    for (const Total& sum : sums) {
      CHECK(sum.self.weight == expected[tid][sum.group].self.weight);
      CHECK(sum.total.weight == expected[tid][sum.group].total.weight);
      CHECK(sum.total.samples == expected[tid][sum.group].total.samples);
    }
  }
}

TEST_CASE("time ranges keep their nanoseconds") {
  CHECK(parse_time_range("12345678.000000001,").start.ns == 12'345'678'000'000'001);
  CHECK(parse_time_range(",+1.5").stop.on_clock(7) == 1'500'000'007);
  for (const char* text : {"x", "2,1", "-1,", "+", "1,2,3", "nan"}) CHECK_THROWS(parse_time_range(text));
}

}  // namespace
}  // namespace jitprof::profile
