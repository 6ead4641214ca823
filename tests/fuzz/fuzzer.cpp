// libFuzzer's entry points. scripts/fuzz builds and runs this.

#include <fmt/core.h>

#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "tests/fuzz/targets.h"

namespace {

std::optional<jitprof::test::FuzzTarget> target;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw jitprof::Error(fmt::format("{} is not set", name), "Use scripts/fuzz.");
  return value;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  target.emplace(setting("FUZZ_TARGET"), setting("FUZZ_SCRATCH"));
  for (size_t i = 0; i < target->seeds().size(); ++i) {
    jitprof::OutputFile seed(fmt::format("{}/seed-{}", setting("FUZZ_INPUTS"), i));
    seed.write(target->seeds()[i]);
    seed.commit();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target->run(jitprof::text_of({data, size}));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
