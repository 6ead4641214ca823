#include <doctest/doctest.h>

#include "tests/fuzz/targets.h"
#include "tests/support/inputs.h"
#include "tests/support/shell.h"

namespace jitprof::test {
namespace {

TEST_CASE("each seed gives names, and its damaged copies are read or refused") {
  std::mt19937 random(1);
  for (const char* name : {"perfdata", "jitdump", "side", "perfmap"}) {
    INFO(std::string(name));
    const Scratch scratch;
    const FuzzTarget target(name, scratch.path());
    for (const std::string& seed : target.seeds()) {
      CHECK(target.run(seed) >= 3);
      for (int trial = 0; trial < 30; ++trial) CHECK_NOTHROW(target.run(mutated(seed, random)));
    }
  }
}

}  // namespace
}  // namespace jitprof::test
