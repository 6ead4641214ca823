#pragma once

// What a recording of a real program holds, as our export and as stock perf tell it.

#include <cstdint>
#include <vector>

#include "tests/support/shell.h"

namespace jitprof::test {

struct SampledStack {
  std::string thread;
  std::vector<std::string> frames;  ///< root first
  uint64_t samples = 0;
};
using Stacks = std::vector<SampledStack>;

Stacks exported_stacks(const Scratch& scratch, const std::string& recording = "perf.data",
                       const std::string& options = "");

/// The rows of `perf report`. Each has one frame: the leaf's value for the sort key.
Stacks perf_leaves(const Scratch& scratch, const std::string& perf, const std::string& recording,
                   const std::string& key = "sym");

/// The samples whose leaf's name starts with `prefix`.
uint64_t samples_in(const Stacks& stacks, std::string_view prefix = "");

/// The program Hot takes about five times as many on a fast machine.
inline constexpr uint64_t kFewestHotSamples = 20;

/// perf's options for a quick recording that `inject -j` accepts.
inline constexpr const char* kPerfRecord = " record -q -k 1 -e cpu-clock:u -F 999 -N --no-bpf-event ";

/// A shell command that waits until `condition` succeeds.
inline std::string await(const std::string& condition) { return "until " + condition + "; do sleep 0.01; done\n"; }

/// A shell command that runs `script` in mount and pid namespaces of its own, where it may mount.
std::string in_namespaces(const std::string& script);
bool has_namespaces();

}  // namespace jitprof::test
