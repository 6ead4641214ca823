// Every sample of a held thread must say what Thread.getStackTrace says.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/text.h"
#include "tests/stacks/recorded.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

using symbols::FrameKind;
/// "Class.method:line", leaf first.
using Trace = std::vector<std::string>;

constexpr std::string_view kOnHeap = "[virtual thread: frames on the heap]";

struct Mode {
  const char* options;
  int warm_up_calls;
  FrameKind kind;
};
constexpr Mode kInterpreter{"-Xint", 20, FrameKind::kInterpreted};
constexpr Mode kC1{"-Xbatch -XX:TieredStopAtLevel=1", 1000, FrameKind::kC1};
constexpr Mode kC2{"-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=1500", 3000, FrameKind::kC2};

struct Point {
  Trace expected;
  std::vector<Frames> samples;

  bool has(std::string_view name_part) const {
    return std::ranges::any_of(samples, [&](const Frames& frames) { return has_frame(frames, name_part); });
  }
  const symbols::Frame& frame(std::string_view name) const {
    const auto found = std::ranges::find(samples.at(0), name, &symbols::Frame::name);
    if (found == samples[0].end()) throw std::runtime_error(fmt::format("no {} in {}", name, describe(samples[0])));
    return *found;
  }
};
using Points = std::map<std::string, Point>;

/// Classes that the JVM makes up have addresses and numbers in their names, which we leave out, and no lines.
std::string comparable(std::string_view name, std::string_view line) {
  for (const std::string_view made_up : {"$$Lambda", "LambdaForm$"}) {
    if (const size_t at = name.find(made_up); at != std::string_view::npos) {
      return fmt::format("{}{}{}", name.substr(0, at), made_up, name.substr(name.rfind('.')));
    }
  }
  return fmt::format("{}:{}", name, line);
}

/// A held thread moves only within its "hold" method and what that calls.
void drop_moving_frames(Trace& trace) {
  trace.erase(trace.begin(), std::ranges::find_if(trace, [](const auto& frame) { return contains(frame, ".hold"); }));
}

Trace trace_of(const Frames& frames) {
  Trace trace;
  for (const symbols::Frame& frame : frames) {
    if (is_java(frame)) trace.push_back(comparable(frame.name, std::to_string(frame.line)));
    if (frame.name == kOnHeap) trace.emplace_back(kOnHeap);
  }
  drop_moving_frames(trace);
  return trace;
}

/// `output` is KnownPoints's.
Points read_points(const Recorded& recorded, const std::string& output) {
  Points points;
  for (const std::string_view line : split(output, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    REQUIRE_MESSAGE(words.size() > 4, line);
    Point& point = points[std::string(words[0])];
    for (const std::string_view frame : std::span(words).subspan(4)) {
      point.expected.push_back(comparable(frame.substr(0, frame.rfind(':')), frame.substr(frame.rfind(':') + 1)));
    }
    drop_moving_frames(point.expected);
    const uint64_t from = std::stoull(std::string(words[2]));
    const uint64_t until = std::stoull(std::string(words[3]));
    for (const profile::TimedSample& sample : recorded.samples) {
      const profile::Tally& tally = recorded.profile.tallies[sample.tally];
      if (sample.time < from || sample.time > until || recorded.thread_of(tally) != words[1]) continue;
      point.samples.push_back(recorded.frames_of(tally));
    }
    REQUIRE_MESSAGE(!point.samples.empty(), words[0]);
  }
  return points;
}

std::string joined(const Trace& trace) {
  std::string text;
  for (const std::string& frame : trace) text += frame + " < ";
  return text;
}

void check_traces(const Points& points) {
  for (const auto& [name, point] : points) {
    for (const Frames& frames : point.samples) {
      INFO(name, ": ", describe(frames));
      REQUIRE(!point.expected.empty());
      REQUIRE(is_whole(frames));
      REQUIRE(joined(trace_of(frames)) == joined(point.expected));
    }
  }
}

/// That each point was in the state that it is there for.
void check_states(const Points& points, FrameKind kind) {
  const bool compiles = kind != FrameKind::kInterpreted;
  CHECK(points.at("inlined").frame("KnownPoints.hold").kind == kind);
  CHECK(points.at("inlined").frame("KnownPoints.hold").is_inlined() == compiles);
  CHECK(points.at("inlined").frame("KnownPoints.outer").is_inlined() == compiles);
  CHECK(points.at("mixed").frame("KnownPoints.mixedInterpreted").kind == FrameKind::kInterpreted);
  CHECK(points.at("mixed").frame("KnownPoints.mixedCompiled").kind == kind);
  CHECK(points.at("osr").frame("KnownPoints.replacedOnStack").kind == kind);
  CHECK(points.at("deoptimized").frame("KnownPoints.assumingCompiled").kind == kind);
  CHECK(points.at("jni").frame("call_java").kind == FrameKind::kNative);
  CHECK(points.at("jni").has("Java_KnownPoints_callBack"));
  CHECK(points.at("signal").has("spin_in_handler"));
  CHECK(points.at("intrinsic").has("copy"));
  CHECK(std::ranges::any_of(points.at("vdso").samples,
                            [](const Frames& frames) { return frames[0].library == "[vdso]"; }));
}

TEST_CASE("frames and lines are those of Thread.getStackTrace") {
  for (const Jdk& jdk : jdks()) {
    for (const Mode& mode : {kInterpreter, kC1, kC2}) {
      INFO(jdk.version, " ", std::string(mode.options));
      const Scratch scratch;
      const std::string output = scratch.output_of(
          fmt::format("{}{}{} {} inlined mixed osr deoptimized handle reflection jni signal vdso intrinsic",
                      record_java(jdk, kUserOnly), mode.options, known_points(), mode.warm_up_calls));
      const Recorded recorded(scratch);
      const Points points = read_points(recorded, output);
      check_traces(points);
      check_states(points, mode.kind);
    }
  }
}

TEST_CASE("a virtual thread shows its mounted frames, a marker for the rest, and its carrier") {
  SKIP_UNLESS(newest_jdk().version >= 21, "needs JDK 21");
  for (const Jdk& jdk : jdks()) {
    if (jdk.version < 21) continue;
    for (const Mode& mode : {kInterpreter, kC2}) {
      INFO(jdk.version, " ", std::string(mode.options));
      const Scratch scratch;
      const std::string output = scratch.output_of(
          fmt::format("{}{} VirtualPoints {}", record_java(jdk, kUserOnly), mode.options, mode.warm_up_calls));
      const Recorded recorded(scratch);
      Points points = read_points(recorded, output);
      const auto carrier_of = [](Trace& trace) {
        return std::ranges::find_if(trace, [](const auto& frame) { return contains(frame, "Continuation.run:"); });
      };
      // How many frames a thaw brings back is up to the JVM.
      Point& thawed = points.at("thawed");
      const Trace seen = trace_of(thawed.samples[0]);
      const auto on_stack = std::ranges::find(seen, kOnHeap) - seen.begin();
      REQUIRE(on_stack >= 5);
      REQUIRE(on_stack < carrier_of(thawed.expected) - thawed.expected.begin());
      thawed.expected.emplace(thawed.expected.erase(thawed.expected.begin() + on_stack, carrier_of(thawed.expected)),
                              kOnHeap);
      check_traces(points);
    }
  }
}

TEST_CASE("kernel frames lie on top of the user's") {
  const Scratch scratch;
  const Result result = scratch.run(record_java(jdks().front(), kWithKernel) + known_points() + " 1 kernel");
  REQUIRE(result.status == 0);
  SKIP_UNLESS(has_kernel_samples(scratch), "the kernel may not be sampled");
  const Recorded recorded(scratch);
  const Points points = read_points(recorded, result.out);
  check_traces(points);
  CHECK(std::ranges::any_of(points.at("kernel").samples, [](const Frames& frames) {
    return frames[1].kind == FrameKind::kKernel && has_frame(frames, "FileInputStream.readBytes");
  }));
}

TEST_CASE("a library that is deleted once loaded is unwound and named") {
  const Scratch scratch;
  const std::string output = scratch.output_of(
      fmt::format("cp {} unpacked.so && {} -Ddelete=true KnownPoints $PWD/unpacked.so 1 jni && test ! -e unpacked.so",
                  quote(build_path("tests/stacks/libnatives.so")), record_java(jdks().front(), kUserOnly)));
  const Recorded recorded(scratch);
  const Points points = read_points(recorded, output);
  check_traces(points);
  CHECK(points.at("jni").has("call_java"));
}

TEST_CASE("a stack deeper than the copy keeps its leaf's end, and is marked and counted") {
  const Scratch scratch;
  const std::string output =
      scratch.output_of(record_java(jdks().front(), kUserOnly) + "-Xint" + known_points() + " 1 deep");
  const Recorded recorded(scratch);
  Point point = read_points(recorded, output).at("deep");
  const Frames& frames = point.samples.back();
  CHECK(frames.back().name == "[incomplete: stack too deep]");
  CHECK(frames.size() > 50);
  point.expected.resize(trace_of(frames).size());
  CHECK(joined(trace_of(frames)) == joined(point.expected));
  CHECK(contains(scratch.output_of("jitprof report"), "stack too deep"));
}

TEST_CASE("stock perf names interpreted methods after inject") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const Scratch scratch;
  scratch.output_of(record_java(newest_jdk(), kUserOnly) + "-Xint" + known_points() +
                    " 1 inlined && jitprof inject -j -o jitted");
  for (const std::string& perf : perfs()) {
    CAPTURE(perf);
    CHECK(samples_in(perf_leaves(scratch, perf, "jitted"), "KnownPoints.hold") > 0);
    const std::string callers =
        scratch.output_of(perf + " script -i jitted -F ip,sym --no-inline | awk '{ printf \"%s \", $2 }'");
    CHECK(contains(callers, "KnownPoints.hold KnownPoints.inner KnownPoints.middleCompiled KnownPoints.outer "));
  }
}

}  // namespace
}  // namespace jitprof::test
