#pragma once

#include <doctest/doctest.h>

#include <string>

namespace jitprof::test {

void mark_skipped(const std::string& reason);

}  // namespace jitprof::test

/// Leaves the test case, which is then listed and counted as skipped.
#define SKIP_UNLESS(condition, reason)     \
  do {                                     \
    if (!(condition)) {                    \
      jitprof::test::mark_skipped(reason); \
      return;                              \
    }                                      \
  } while (false)
