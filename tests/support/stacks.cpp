#include "tests/support/stacks.h"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"

namespace jitprof::test {
namespace {

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return std::string(text.substr(0, text.find_last_not_of(' ') + 1));
}

}  // namespace

Stacks exported_stacks(const Scratch& scratch, const std::string& recording, const std::string& options) {
  const std::string text =
      scratch.output_of("jitprof export -f --format collapsed --threads " + options + " -i " + quote(recording));
  Stacks stacks;
  for (const std::string_view line : split(text, "\n")) {
    const size_t space = line.rfind(' ');
    const std::vector<std::string_view> names = split(line.substr(0, space), ";");
    REQUIRE_MESSAGE(names.size() >= 2, line);
    stacks.push_back({.thread = std::string(names.front()),
                      .frames = {names.begin() + 1, names.end()},
                      .samples = std::stoull(std::string(line.substr(space)))});
  }
  return stacks;
}

Stacks perf_leaves(const Scratch& scratch, const std::string& perf, const std::string& recording,
                   const std::string& key) {
  const std::string text = scratch.output_of(
      fmt::format("{} report -i {} --stdio -q -g none --no-children --no-inline -n -t '|' --sort comm,{}", perf,
                  quote(recording), key));
  Stacks stacks;
  for (const std::string_view line : split(text, "\n")) {
    const std::vector<std::string_view> columns = split(line, "|");
    REQUIRE_MESSAGE(columns.size() >= 4, line);
    std::string leaf = trimmed(columns[3]);
    if (leaf.starts_with("[.] ")) leaf.erase(0, 4);
    stacks.push_back(
        {.thread = trimmed(columns[2]), .frames = {leaf}, .samples = std::stoull(std::string(columns[1]))});
  }
  return stacks;
}

uint64_t samples_in(const Stacks& stacks, std::string_view prefix) {
  uint64_t sum = 0;
  for (const SampledStack& stack : stacks) sum += stack.frames.back().starts_with(prefix) ? stack.samples : 0;
  return sum;
}

std::string in_namespaces(const std::string& script) {
  return fmt::format("unshare {} --mount --pid --fork --kill-child --mount-proc bash -c {}",
                     geteuid() == 0 ? "" : "--map-root-user", quote(script));
}

bool has_namespaces() {
  static const bool has = Scratch().run(in_namespaces("mount -t tmpfs none home")).status == 0;
  return has;
}

}  // namespace jitprof::test
