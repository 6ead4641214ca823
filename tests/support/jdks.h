#pragma once

// The outside programs that tests are pointed to.

#include <string>
#include <vector>

namespace jitprof::test {

struct Jdk {
  std::string home;
  int version = 0;  ///< 8, 11, ...

  /// A program of this JDK, quoted for the shell.
  std::string tool(const std::string& name) const;
  /// "java -cp SAMPLES ", where the samples are java-samples/ and tests/java/, compiled for this JDK on first use.
  std::string java() const;
};

/// The JDK of the javac on PATH, then those in JITPROF_TEST_JDKS (homes, separated by colons).
const std::vector<Jdk>& jdks();
const Jdk& newest_jdk();

/// The perf on PATH, if it runs, then those in JITPROF_TEST_PERFS (programs, separated by colons). Quoted.
const std::vector<std::string>& perfs();

}  // namespace jitprof::test
