#include "tests/production/service.h"

#include <doctest/doctest.h>

#include <algorithm>

namespace jitprof::test {

std::string start_service(const std::string& java) {
  return java + " Service >out 2>err & JVM=$!\n" + await("[ -e ready ] || ! kill -0 $JVM");
}

std::string without_perf_events() { return quote(build_path("bench/without_perf_events")) + " "; }

uint64_t samples_under(const Stacks& stacks, std::string_view thread, std::string_view frame) {
  uint64_t sum = 0;
  for (const SampledStack& stack : stacks) {
    if (stack.thread == thread && (frame.empty() || std::ranges::count(stack.frames, frame) != 0)) sum += stack.samples;
  }
  return sum;
}

void check_worker(const Stacks& stacks) {
  const uint64_t all = samples_under(stacks, kWorkerName);
  REQUIRE(all >= 10);
  for (const char* frame : {"java.lang.Thread.run", "Service.serve", "Service.inner", "Spin.work"}) {
    CHECK_MESSAGE(samples_under(stacks, kWorkerName, frame) >= all * 9 / 10, std::string(frame));
  }
  // Up to one stack in a thousand is incomplete and says so, and the tests take thousands.
  uint64_t incomplete = 0;
  for (const SampledStack& stack : stacks) {
    if (stack.thread != kWorkerName) continue;
    incomplete += stack.frames.front().starts_with("[incomplete") ? stack.samples : 0;
    CHECK_MESSAGE(incomplete <= 1, stack.frames.front());
    CHECK(
        std::ranges::none_of(stack.frames, [](const std::string& name) { return name.starts_with("[unnamed: comp"); }));
  }
}

}  // namespace jitprof::test
