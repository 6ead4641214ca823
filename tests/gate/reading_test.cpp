#include <doctest/doctest.h>

#include <ostream>

#include "base/error.h"
#include "gate/statistics.h"
#include "gate/work_reader.h"
#include "profile/stable_names.h"

namespace jitprof::gate {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;

/// Each look at the clock is a second later, with half a second more of CPU time.
std::vector<Window> windows_of(std::string_view output, const WorkPatterns& patterns = {}, bool is_load = false) {
  uint64_t now = 0;
  WorkReader reader(patterns, is_load, [&] { return now += kSecond, Moment{now, now / 2}; });
  for (const char& character : output) reader.feed({&character, 1});
  return reader.finish({}, {100 * kSecond, 50 * kSecond});
}

}  // namespace

TEST_CASE("counts after the warm-up add up, however lines end") {
  const std::vector<Window> windows =
      windows_of("did 5 jobs\r\nwarm now\r\n\r\ndid 1,000 jobs\rdid 2.5 jobs", {"did (\\S+) jobs", "^warm"});
  REQUIRE(windows.size() == 1);
  CHECK(windows[0].work == 1002.5);
  CHECK(windows[0].start_ns == kSecond);
  CHECK(windows[0].cpu_ns == 50 * kSecond - kSecond / 2);
}

TEST_CASE("a pattern that is wrong or never matches is an error") {
  CHECK_THROWS_AS(windows_of("", {"("}), Error);
  CHECK_THROWS_AS(windows_of("12", {"\\d+"}), Error);
  CHECK_THROWS_AS(windows_of("none", {"(\\d+)"}), Error);
  CHECK_THROWS_AS(windows_of("cold", {.warm = "warm"}), Error);
}

TEST_CASE("a count reads the same as an editor saves it, and an unclear one is refused") {
  CHECK(parse_work("\xEF\xBB\xBF\r\n 1.5e3\r\n\r\n", "file") == 1500);
  for (const char* text : {"", "1,5", "-3", "12 13", "1e999", "many"}) CHECK_THROWS_AS(parse_work(text, "file"), Error);
}

TEST_CASE("load tools give their counts, and failed requests are an error") {
  CHECK(windows_of("  17949 requests in 12.11s, 22.49MB read\n", {}, true)[0].work == 17949);
  CHECK(windows_of("Status code distribution:\n  [200]\t90 responses\n  [304]\t10 responses\n", {}, true)[0].work ==
        100);
  CHECK(windows_of("Complete requests:      50\n", {}, true)[0].work == 50);
  CHECK_THROWS_AS(windows_of("  9 requests in 1s\n  Non-2xx or 3xx responses: 9\n", {}, true), Error);
  CHECK_THROWS_AS(windows_of("  Socket errors: connect 0, read 5000, write 0, timeout 0\n", {}, true), Error);
  CHECK_THROWS_AS(windows_of("  [503]\t9 responses\n", {}, true), Error);
}

TEST_CASE("of JMH's output, only measurement iterations count, by benchmark and operation") {
  const std::vector<Window> windows = windows_of(
      "# JMH version: 1.37\n# Threads: 1 thread\n# Benchmark: a.B.hash\n# Parameters: (size = 8)\n# Fork: 1 of 1\n"
      "# Warmup Iteration   1: 1.000 ops/ms\nIteration   1: 2,500 ops/ms\n"
      "# Threads: 2 threads\n# Benchmark: a.B.sort\n# Fork: 1 of 1\nIteration   1: 40.000 ±(99.9%) 1.000 us/op\n");
  REQUIRE(windows.size() == 2);
  CHECK(windows[0].benchmark == "a.B.hash (size = 8)");
  CHECK(windows[0].start_ns == 2 * kSecond);
  CHECK(windows[0].work == 2500);
  CHECK(windows[1].work == 50'000);
  CHECK_THROWS_AS(windows_of("# JMH version: 1.37\n# Warmup Iteration   1: <failure>\n"), Error);
}

TEST_CASE("generated names lose what differs between launches") {
  using profile::stable_name;
  CHECK(stable_name("a.B$$Lambda$12.run") == "a.B$$Lambda.run");
  CHECK(stable_name("jdk.proxy2.$Proxy31.get") == "jdk.proxy.$Proxy.get");
  CHECK(stable_name("sun.reflect.GeneratedMethodAccessor7.invoke") == "sun.reflect.GeneratedMethodAccessor.invoke");
  CHECK(stable_name("a.B$$EnhancerBySpringCGLIB$$1f3a9c.save") == "a.B$$EnhancerBySpringCGLIB$$.save");
  CHECK(stable_name("a.B$MockitoMock$x7Kq.save") == "a.B$MockitoMock.save");
  CHECK(stable_name("a.B$1.lambda$run$0") == "a.B$1.lambda$run");
}

// The first seven patients of Student's sleep data (1908).
TEST_CASE("differences agree with the textbook's formulas") {
  const Series sleep{{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5}, 7};
  const Difference paired = compare_pairs(sleep, 0);
  CHECK(paired.estimate == doctest::Approx(9.0 / 7));
  CHECK(paired.error == doctest::Approx(0.2781).epsilon(0.001));
  CHECK(paired.margin(0.025) / paired.error == doctest::Approx(2.447).epsilon(0.001));
  CHECK(compare_sides(sleep, 0).degrees_of_freedom == 12);
  CHECK(compare_sides({{1, 2, 3, 4, 5, 6, 7, 80, 0, 3, 4, 5, 6, 7, 8, 9}, 8}, 0.2).estimate == 1);
}

}  // namespace jitprof::gate
