// Writes pages for profiles with known content. scenarios.js uses them in Chromium, and holds the expectations.

#include <fmt/core.h>

#include <random>

#include "gate/evidence_page.h"
#include "report/flame_page.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

using symbols::Frame;
using symbols::FrameKind;

constexpr uint64_t kMillisecond = 1'000'000;

void check_in_browser(const Scratch& scratch, std::string_view scenario) {
  SKIP_UNLESS(has_program("chromium") && has_program("node"), "needs chromium and node");
  SKIP_UNLESS(std::filesystem::exists(source_path("node_modules/playwright-core")), "needs npm ci");
  const Result result = scratch.run(fmt::format("node {} {}", quote(source_path("tests/page/scenarios.js")), scenario));
  CHECK_MESSAGE(result.status == 0, result.err);
}

/// A page with any frames, where a recording would need real libraries.
struct HandMadePage {
  /// `frames` has the root first.
  void add(const std::vector<Frame>& frames, profile::Amount amount, uint32_t event = 0) {
    profile::StackId stack = profile::kNoStack;
    for (const Frame& frame : frames) {
      profile.stacks.push_back({stack, profile.frames.intern(frame)});
      stack = profile.stacks.size() - 1;
    }
    if (amount.samples > 0) timeline.add({time, amount.weight, static_cast<uint32_t>(profile.tallies.size())});
    time += kMillisecond;
    profile.tallies.push_back({.event = event, .stack = stack, .amount = amount});
    profile.events[event].total += amount;
  }

  void write(const Scratch& scratch, std::string_view name) {
    OutputFile out(scratch.path(name));
    report::write_flame_page(profile, quality_of(profile), std::move(timeline), name, out);
    out.commit();
  }

  profile::Profile profile{.threads = {{.name = "main"}},
                           .events = {{"cpu-clock", profile::Unit::kNanoseconds}, {"page-faults"}}};
  report::FlameTimeline timeline;
  uint64_t time = 0;
};

TEST_CASE("the page of a recording zooms, searches, filters and keeps its view in the URL") {
  // One sample a millisecond: 20 in `main`, 10 in C1's `walk`, then 60 with C2's `walk` under that, of which 50 are in
  // the inlined `hash`, and 10 on another thread.
  FakeJvm jvm;
  const uint32_t walk = jvm.method("walk");
  jvm.compile(20, 0, jvm.method("main"), 3);
  jvm.compile(20, 1, walk, 3);
  jvm.compile(20, 2, walk, 4, jvm.method("hash"));
  jvm.compile(20, 3, jvm.method("serve"));
  uint64_t time = 0;
  const auto sample = [&](int count, const std::vector<uint64_t>& stack) {
    for (int i = 0; i < count; ++i) jvm.recording.sample(time += kMillisecond, FakeJvm::kPid, stack);
  };
  sample(20, {jvm.in(0)});
  sample(10, {jvm.in(1), jvm.in(0)});
  sample(50, {jvm.in_second_half(2), jvm.in(1), jvm.in(0)});
  sample(10, {jvm.in(2), jvm.in(1), jvm.in(0)});
  jvm.recording.comm(time, {.pid = FakeJvm::kPid, .tid = 71, .name = "worker"});
  for (int i = 0; i < 10; ++i) {
    jvm.recording.sample(
        {.ip = jvm.in(3), .pid = FakeJvm::kPid, .tid = 71, .time = time += kMillisecond, .period = kMillisecond});
  }
  jvm.write();
  jvm.scratch.output_of("jitprof flame");
  check_in_browser(jvm.scratch, "views");
}

TEST_CASE("the page folds start frames, and takes odd names, deep stacks, several events and no samples") {
  const Scratch scratch;
  const auto native = [](std::string_view name) { return Frame{.name = name, .kind = FrameKind::kNative}; };
  const auto java = [](std::string_view name, FrameKind kind = FrameKind::kC2, uint8_t marks = 0) {
    return Frame{.name = name, .kind = kind, .marks = marks};
  };

  HandMadePage mixed;
  for (const Frame& run : {java("Thread.run", FrameKind::kInterpreted), java("Thread.run", FrameKind::kC1),
                           java("Thread.run", FrameKind::kC2, symbols::kInlined | symbols::kRepaired),
                           java("Thread.run", FrameKind::kC2, symbols::kInlined | symbols::kCoarse)}) {
    mixed.add({native("clone3"), native("JavaMain"), native("JavaCalls::call_helper"), run}, {1, kMillisecond});
  }
  mixed.add({native("clone3"), native("start_thread"), native("VMThread::run")}, {1, 2 * kMillisecond});
  mixed.add({native("[kernel: not sampled]")}, {0, 2 * kMillisecond});
  mixed.add({native("touch")}, {1, 5'000'000'000}, 1);
  mixed.profile.lost_samples = 2;
  mixed.profile.end_ns = mixed.time;
  mixed.timeline.pauses = {.timed = {{kMillisecond, kMillisecond}, {4 * kMillisecond, kMillisecond / 2}},
                           .untimed_count = 3,
                           .untimed_ns = 2 * kMillisecond};
  mixed.write(scratch, "mixed.html");

  // Each sample ends the time that it stands for.
  HandMadePage wall;
  wall.profile.events[0] = {"wall", profile::Unit::kNanoseconds, perfdata::OwnEvent::kWall};
  wall.time = 1059 * kMillisecond;
  wall.add({java("Shop.fetch"), java("[in I/O]", FrameKind::kMarker)}, {1, 60 * kMillisecond});
  wall.time += 39 * kMillisecond;
  wall.add({java("Shop.await"), java("[parked]", FrameKind::kMarker)}, {1, 40 * kMillisecond});
  wall.write(scratch, "wall.html");

  HandMadePage odd;
  const std::string name = "</script><!--<script><img src=//127.0.0.1:1/x>\"'\\\n\xFF.f";
  odd.profile.threads[0].name = odd.profile.events[0].name = odd.profile.notes.emplace_back(name);
  odd.add({{.name = name, .file = "<b>", .line = 1, .kind = FrameKind::kC2}}, {1, kMillisecond});
  odd.write(scratch, "<i>.html");

  HandMadePage deep;
  std::vector<Frame> frames(50'000, java("Deep.down"));
  frames.push_back(java("Deep.bottom"));
  deep.add(frames, {1, kMillisecond});
  deep.write(scratch, "deep.html");

  HandMadePage().write(scratch, "empty.html");
  scratch.output_of("head -c -300 deep.html >cut.html");
  check_in_browser(scratch, "edges");
}

/// Three launches a side, in which `main` calls `work`. Its own code takes as long as base's `work`.
void add_benchmark(gate::Evidence& evidence, const std::string& name, std::array<double, 2> work_ns) {
  gate::Benchmark& benchmark = evidence.benchmarks.emplace_back(gate::Benchmark{.name = name, .base_count = 3});
  profile::Profile& profile = benchmark.profile;
  profile.stacks = {{profile::kNoStack, profile.frames.intern({.name = "B.main", .kind = FrameKind::kCompiled})},
                    {0, profile.frames.intern({.name = "B.work", .kind = FrameKind::kCompiled})}};
  for (uint32_t launch = 0; launch < 6; ++launch) {
    const double operations = 1e6 * (1 + launch);
    const double ns = work_ns[launch / 3];
    const auto samples = static_cast<uint64_t>(1000 * ns / work_ns[0]);
    benchmark.launches.push_back({.cost = (work_ns[0] + ns) * operations, .work = operations});
    profile.tallies.push_back({launch, 0, 0, {1000, 1000 * kMillisecond}});
    profile.tallies.push_back({launch, 0, 1, {samples, samples * kMillisecond}});
  }
}

TEST_CASE("the page compares two recordings, and the gate's two sides") {
  const auto record = [](FakeJvm& jvm, const std::map<std::string, int>& samples) {
    jvm.compile(20, 0, jvm.method("main"));
    int slot = 0;
    uint64_t time = 0;
    for (const auto& [name, count] : samples) {
      jvm.compile(20, ++slot, jvm.method(name));
      for (int i = 0; i < count; ++i) jvm.recording.sample(time += kMillisecond, jvm.kPid, {jvm.in(slot), jvm.in(0)});
    }
    return jvm.write();
  };
  FakeJvm before;
  FakeJvm after;
  record(after, {{"slow", 400}, {"same", 155}, {"fresh", 95}});
  after.scratch.output_of(fmt::format(
      "cp {0} '<old>' && cp -r {0}.jit '<old>.jit' && jitprof diff '<old>' perf.data --flame diff.html && "
      "for side in base head; do for n in 1 2 3; do mkdir -p $side; cp perf.data $side/$n.data; "
      "cp -r perf.data.jit $side/$n.data.jit; done; done; jitprof gate --judge . --flame gate.html; test -s gate.html",
      record(before, {{"slow", 100}, {"same", 145}, {"gone", 200}, {"rare", 5}})));

  gate::Evidence evidence;
  add_benchmark(evidence, "parse", {2000, 3000});
  add_benchmark(evidence, "add", {0.5, 0.25});
  gate::write_evidence_page(after.scratch.path("benchmarks.html"), evidence);
  check_in_browser(after.scratch, "comparisons");
}

TEST_CASE("the page never replaces its recording") {
  FakeJvm jvm;
  jvm.write();
  CHECK(contains(jvm.scratch.run("jitprof flame -o ./perf.data").err, "is the recording itself"));
  CHECK(jvm.scratch.read("perf.data").starts_with("PERFILE2"));
}

TEST_CASE("the timeline keeps each sample in its bucket, however long the recording and whatever the order") {
  std::mt19937_64 random(5);
  for (const uint64_t span : {uint64_t{1}, 900 * kMillisecond, 77'777 * kMillisecond, UINT64_MAX}) {
    std::vector<profile::TimedSample> samples(5000);
    report::FlameTimeline timeline;
    for (profile::TimedSample& sample : samples) {
      timeline.add(sample = {random() % span, 1 + random() % 9, static_cast<uint32_t>(random() % 7)});
    }
    const uint64_t width = timeline.bucket_ns();
    const uint64_t first = std::ranges::min(samples, {}, &profile::TimedSample::time).time / width;
    std::map<std::pair<uint64_t, uint32_t>, uint64_t> expected;
    for (const profile::TimedSample& sample : samples) {
      expected[{sample.time / width - first, sample.tally}] += sample.weight;
    }

    const std::vector<report::FlameTimeline::Bucket> buckets = timeline.take_buckets();
    decltype(expected) found;
    for (uint64_t bucket = 0; bucket < buckets.size(); ++bucket) {
      for (const auto& cell : buckets[bucket]) found[{bucket, cell.tally}] = cell.weight;
    }
    CHECK(found == expected);
    CHECK(buckets.size() <= report::FlameTimeline::kMaxBuckets);
    CHECK((width == kMillisecond || buckets.size() >= report::FlameTimeline::kMaxBuckets / 2));
  }
}

}  // namespace
}  // namespace jitprof::test
