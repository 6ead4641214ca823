#include "tests/support/jdks.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "tests/support/shell.h"

namespace jitprof::test {
namespace {

Jdk describe(const Scratch& scratch, std::string_view home) {
  // Some builds of the JDK have no "release" file.
  const std::string major = scratch.output_of(
      fmt::format("sed -n 's/^#define JVM_CLASSFILE_MAJOR_VERSION//p' {}/include/classfile_constants.h", quote(home)));
  return {.home = std::string(home), .version = std::stoi(major) - 44};
}

}  // namespace

std::string Jdk::tool(const std::string& name) const { return quote(home + "/bin/" + name); }

std::string Jdk::java() const {
  static std::set<int> compiled;
  const std::string classes = quote(build_path(fmt::format("classes/{}", version)));
  if (compiled.insert(version).second) {
    Scratch().output_of(fmt::format("{} {} {} {} {}", quote(source_path("scripts/compile-java")), quote(home), classes,
                                    quote(source_path("java-samples")), quote(source_path("tests/java"))));
  }
  return fmt::format("{} -cp {} ", tool("java"), classes);
}

const std::vector<Jdk>& jdks() {
  static const std::vector<Jdk> all = [] {
    const Scratch scratch;
    const std::string homes = scratch.output_of("javac=$(realpath \"$(command -v javac)\"); echo \"${javac%/bin/*}\"") +
                              setting("JITPROF_TEST_JDKS");
    std::vector<Jdk> found;
    for (const std::string_view home : split(homes, ":\n")) found.push_back(describe(scratch, home));
    return found;
  }();
  return all;
}

const Jdk& newest_jdk() { return *std::ranges::max_element(jdks(), {}, &Jdk::version); }

const std::vector<std::string>& perfs() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> found;
    if (Scratch().run("perf --version").status == 0) found.emplace_back("perf");
    const std::string others = setting("JITPROF_TEST_PERFS");
    for (const std::string_view program : split(others, ":")) found.push_back(quote(program));
    return found;
  }();
  return all;
}

}  // namespace jitprof::test
