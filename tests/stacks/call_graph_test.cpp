// No stack, whole or not, has a caller that cannot call its callee. JITPROF_CALL_GRAPH_MS and
// JITPROF_CALL_GRAPH_OPTIONS make the run longer or different.

#include <fmt/core.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "tests/stacks/recorded.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

using symbols::Frame;

std::string_view method_of(const Frame& frame) { return frame.name.substr(frame.name.rfind('.') + 1); }

/// A program that names its methods as CallGraph.java does.
class KnownGraph {
 public:
  KnownGraph(std::string class_name, const std::string& source_file) : class_name_(std::move(class_name)) {
    const std::string source = read_file(source_path(source_file)).value();
    for (const char character : source) {
      if (character == '\n')
        lines_.emplace_back();
      else
        lines_.back() += character;
    }
  }

  bool has(const Frame& frame) const {
    return frame.name.starts_with(class_name_) && !contains(frame.name, "Lambda") &&
           method_of(frame).starts_with("run");
  }

  bool allows(const Frames& frames) const {
    for (auto callee = frames.begin(); callee + 1 != frames.end(); ++callee) {
      if (!has(*callee)) continue;
      auto caller = callee + 1;
      const bool is_by_handle = callee->name.starts_with("CallGraph.runHandle") && method_of(*callee) != "runHandle";
      while (is_by_handle && caller->name.starts_with("java.lang.invoke.")) ++caller;
      // A marker says that frames are missing.
      if (caller->kind != symbols::FrameKind::kMarker && !calls(*caller, method_of(*callee), is_by_handle))
        return false;
    }
    return true;
  }

 private:
  bool calls(const Frame& caller, std::string_view callee, bool is_by_handle) const {
    if (!caller.name.starts_with(class_name_) || caller.line >= lines_.size()) return false;
    if (!contains(lines_[caller.line], is_by_handle ? "invokeExact(" : std::string(callee) + "(")) return false;
    if (callee == "run") return !has(caller);
    const std::string_view parent = callee.substr(0, callee.find_last_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    return method_of(caller) == parent || (method_of(caller) == callee && callee.ends_with("Recursive"));
  }

  std::string class_name_;
  std::vector<std::string> lines_{2};  ///< by number
};

void check_graph(const Jdk& jdk, const KnownGraph& graph, const std::string& program, std::string_view expected_frame) {
  CAPTURE(jdk.version);
  const Scratch scratch;
  // The kernel lowers its limit on a machine where interrupts are slow.
  const int rate = std::min(10'000, std::stoi(read_file("/proc/sys/kernel/perf_event_max_sample_rate").value()));
  scratch.output_of(fmt::format("{}{} {} {}", record_java(jdk, fmt::format("-e cpu-clock:u -F {}", rate)),
                                setting("JITPROF_CALL_GRAPH_OPTIONS"), program,
                                setting("JITPROF_CALL_GRAPH_MS", "1000")));
  const Recorded recorded(scratch);
  uint64_t in_graph = 0;
  uint64_t unfinished = 0;
  bool has_expected = false;
  for (const profile::Tally& tally : recorded.profile.tallies) {
    const Frames frames = recorded.frames_of(tally);
    if (!graph.allows(frames)) FAIL(describe(frames));
    if (std::ranges::any_of(frames, [&](const Frame& frame) { return graph.has(frame); }))
      in_graph += tally.amount.samples;
    const std::string_view cause = frames.back().incomplete_cause();
    if (cause == "no unwind rule" || cause == "caller not found" || has_frame(frames, "its class was unloaded")) {
      unfinished += tally.amount.samples;
    }
    has_expected = has_expected || has_frame(frames, expected_frame);
  }
  CHECK(in_graph > 200);
  CHECK(unfinished <= 5 + in_graph / 1000);
  CHECK(has_expected);
}

TEST_CASE("no impossible caller in prologues, adapters, stubs, exceptions and deoptimization") {
  const KnownGraph graph("CallGraph", "tests/java/CallGraph.java");
  for (const Jdk& jdk : jdks()) check_graph(jdk, graph, "CallGraph", "runMixedCompiledInterpreted");
}

TEST_CASE("nor while virtual threads freeze and thaw") {
  SKIP_UNLESS(newest_jdk().version >= 21, "needs JDK 21");
  const KnownGraph graph("VirtualYields", "tests/java/jdk21/VirtualYields.java");
  for (const Jdk& jdk : jdks()) {
    if (jdk.version >= 21) check_graph(jdk, graph, "VirtualYields", "[virtual thread: frames on the heap]");
  }
}

}  // namespace
}  // namespace jitprof::test
