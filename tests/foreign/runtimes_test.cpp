// Code of other runtimes, and of the JVM as other tools describe it.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/clock.h"
#include "base/host.h"
#include "jitdump/dump_reader.h"
#include "jitdump/dump_writer.h"
#include "perfdata/time_conversion.h"
#include "tests/support/corpus.h"
#include "tests/support/inputs.h"
#include "tests/support/jdks.h"
#include "tests/support/recording_builder.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

constexpr uint64_t kCode = 0x7000'0000;
constexpr const char* kExport = "jitprof export --format collapsed -o - ";

constexpr const char* kScript = R"(function spin(seed) {
  let x = seed | 0;
  for (let i = 0; i < 200; i++) x = ((((Math.imul(x, x) + i) | 0) % 1009) % 101 + x) | 0;
  return x;
}
let sum = 0;
for (let k = 0; k < 100000; k++) sum ^= spin(k);
)";

/// Of the samples in the script's function: all, and those with a whole stack.
std::pair<uint64_t, uint64_t> spinning_samples(const Scratch& scratch, const std::string& recording) {
  std::pair<uint64_t, uint64_t> counts;
  for (const SampledStack& stack : exported_stacks(scratch, recording)) {
    if (!contains(stack.frames.back(), "*spin")) continue;
    counts.first += stack.samples;
    if (std::ranges::count(stack.frames, "node::Start") > 0) counts.second += stack.samples;
  }
  return counts;
}

TEST_CASE("node's code has names, lines and callers under each recorder") {
  SKIP_UNLESS(has_program("node"), "no node");
  std::vector<std::string> recorders = {"jitprof record -q"};
  if (!perfs().empty()) recorders.push_back(perfs().front() + kPerfRecord + "--call-graph dwarf,16384 -m 8M");
  for (const std::string& recorder : recorders) {
    INFO(recorder);
    const Scratch scratch;
    scratch.write("a.js", kScript);
    scratch.output_of(recorder + " -- node --perf-prof --no-turbo-inlining a.js");
    const auto [all, whole] = spinning_samples(scratch, "perf.data");
    CHECK(all >= kFewestHotSamples);
    CHECK(whole >= all * 0.9);
    CHECK(contains(scratch.output_of("jitprof report --sort srcline --dsos '[JIT]' | grep -m1 -v '^#'"), " a.js:3\n"));
  }
}

TEST_CASE("record keeps node's perf map, so that the pair can move") {
  SKIP_UNLESS(has_program("node"), "no node");
  const Scratch scratch;
  scratch.write("a.js", kScript);
  scratch.output_of(R"(
    jitprof record -q -- sh -c 'echo $$ >pid; exec node --perf-basic-prof --no-turbo-inlining a.js' &&
    rm "/tmp/perf-$(<pid).map" && mv perf.data moved && mv perf.data.jit moved.jit)");
  CHECK(spinning_samples(scratch, "moved").first >= kFewestHotSamples);
}

/// A process that ran from one minute ago until half a minute ago. Its pid is above any that Linux gives out.
struct MappedProcess {
  explicit MappedProcess(const std::string& memory = "//anon") {
    const uint64_t wall = now_ns(CLOCK_REALTIME) - 60 * kNsPerSecond;
    recording.metadata().features.clock_data = {.clock_id = CLOCK_MONOTONIC, .wall_ns = wall, .clock_ns = 10};
    recording.comm(10, {.pid = pid, .tid = pid, .name = "vm", .exec = true});
    recording.mmap(11, pid, kCode, 0x1000, memory);
    recording.sample(20, pid, {kCode + 1, kCode + 0x20});
    recording.exit({.pid = pid, .tid = pid, .time = 30 * kNsPerSecond});
  }
  ~MappedProcess() { unlink(shared_path.c_str()); }

  Result run(const std::string& before = "true") {
    recording.write(scratch.path("perf.data"));
    return scratch.run(before + " && " + kExport);
  }
  Result run_with(std::string_view map) {
    scratch.write(fmt::format("perf.data.jit/perf-{}.map", pid), map);
    return run();
  }

  const uint32_t pid = (1 << 23) + getpid();
  const std::string shared_path = fmt::format("/tmp/perf-{}.map", pid);
  Scratch scratch;
  RecordingBuilder recording;
};

TEST_CASE("a perf map names code in any kind of anonymous memory, however it was saved") {
  for (const char* memory : {"//anon", "/memfd:doublemapper (deleted)", "[anon:code]", "/dev/zero (deleted)"}) {
    CHECK(MappedProcess(memory).run_with("70000000 10 leaf f\n70000010 10 caller\n").out == "caller;leaf f 1\n");
  }
  for (const char* map : {"\xEF\xBB\xBF"
                          "70000000 10 leaf f\r\n\r\n70000010 10 caller\r\n",
                          "\n  0x70000000\t0x10  leaf f \r0X70000010 0000010 caller"}) {
    const Result result = MappedProcess().run_with(map);
    CHECK(result.out + result.err == "caller;leaf f 1\n");
  }
}

TEST_CASE("what a perf map leaves in doubt gets no name") {
  const Result result =
      MappedProcess().run_with("70000000 10 old\n70000000 8 new\n\nnonsense\n70000010 10 same\n70000010 10 same\n");
  CHECK(result.out == "same;[unnamed: several names in the perf map] 1\n");
  CHECK(contains(result.err, "Line 4 of "));
}

TEST_CASE("a JVM's own perf map gives the usual names") {
  MappedProcess jvm;
  jvm.recording.mmap(12, jvm.pid, 0x1000, 0x1000, "/gone/libjvm.so");
  CHECK(jvm.run_with("0x70000000 0x10 long a.B.c(int[], a.B)\n0x70000010 0x10 StubRoutines (1)\n").out ==
        "StubRoutines (1);a.B.c 1\n");
}

TEST_CASE("a map in /tmp counts only if it was written while its process ran, and inject keeps it") {
  MappedProcess process;
  process.scratch.write("map", "70000000 20 named\n");
  const auto written = [&](int seconds_ago) {
    return fmt::format("cp map {0} && touch -d '{1} seconds ago' {0}", process.shared_path, seconds_ago);
  };
  for (const int seconds_ago : {70, 0}) {
    const Result result = process.run(written(seconds_ago));
    CHECK(!contains(result.out, "named;"));
    CHECK(contains(result.err, "was not written while"));
  }
  CHECK(process.run(written(50)).out == "named;named 1\n");
  for (int time = 0; time < 2; ++time) process.scratch.output_of("jitprof inject -j -o out");
  const std::string link = fmt::format("mv {0} map && ln -s \"$PWD/map\" {0}", process.shared_path);
  CHECK(!contains(process.run(link).out, "named;"));
  CHECK(process.scratch.output_of(kExport + std::string("-i out")) == "named;named 1\n");
}

TEST_CASE("Julia's and .NET's dumps give names, and Julia's give lines") {
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  struct Case {
    const char* file;
    const char* memory;
    const char* first_row;
  };
  for (const Case& runtime : {Case{"ddprof/jit-simple-julia.dump", "//anon", "julia_include_0 client.jl:474"},
                              {"ddprof/jit-dotnet-partial.dump", "/memfd:doublemapper (deleted)", "stub<1>"}}) {
    const Scratch scratch;
    const std::string content = read_file(corpus_path(runtime.file)).value();
    const jitdump::Dump dump = jitdump::parse_dump(bytes_of(content), runtime.file);
    const uint32_t pid = dump.header.pid;
    RecordingBuilder recording;
    recording.mmap(dump.header.time, pid, 0x1000, 0x1000, scratch.write(jitdump::dump_name(pid), content));
    for (const jitdump::LoadedCode& load : dump.loads) {
      recording.mmap(load.time, pid, load.address, load.code.size(), runtime.memory);
      if (!load.code.empty()) recording.sample(load.time + 1, pid, {load.address});
    }
    recording.write(scratch.path("perf.data"));
    const std::string report = scratch.output_of("jitprof report --stdio --sort sym,srcline | tr -s ' '");
    CHECK(contains(report, runtime.first_row));
    CHECK(contains(report, dump.loads.back().name));
    CHECK(!contains(report, "[unnamed"));
  }
}

/// Two pieces of code that follow each other at one address, at the times 1000 and 3000.
void write_dump(const Scratch& scratch, RecordingBuilder& recording, uint64_t flags, std::string_view name = "first",
                const std::string& folder = "dumps") {
  Encoder dump;
  write(dump, jitdump::DumpHeader{.pid = 70, .time = 1, .flags = flags});
  write(dump, jitdump::CodeLoad{.time = 1000, .address = kCode, .index = 1, .name = name, .code = bytes_of("code")});
  write(dump, jitdump::CodeLoad{.time = 3000, .address = kCode, .index = 2, .name = "next", .code = bytes_of("code")});
  recording.mmap(5, 70, 0x1000, 0x1000, scratch.write(folder + "/jit-70.dump", text_of(dump.view())));
}

TEST_CASE("a dump's counter values are converted, and times that cannot be compared are refused") {
  const Scratch scratch;
  RecordingBuilder recording;
  const auto run = [&](uint64_t flags) {
    write_dump(scratch, recording, flags);
    for (const uint64_t time : {1590, 1610, 1620}) recording.sample(time, 70, {kCode});
    recording.write(scratch.path("perf.data"));
    return scratch.run(kExport);
  };
  SUBCASE("converted") {
    recording.metadata().events[0].attr.use_clockid = 0;
    perfdata::TimeConversion::between({.cycles = 0, .time = 100}, {.cycles = 2000, .time = 1100})
        .encode(recording.records());
    CHECK(run(jitdump::kArchTimestamps).out == "first 1\nnext 2\n");
  }
  SUBCASE("with no conversion") { CHECK(contains(run(jitdump::kArchTimestamps).err, "the CPU's counter")); }
  SUBCASE("with no times") {
    recording.metadata().events[0].attr.sample_type &= ~uint64_t{PERF_SAMPLE_TIME};
    CHECK(contains(run(0).err, "have no times"));
  }
}

TEST_CASE("record relates the CPU's counter to its clock") {
  const Scratch scratch;
  const uint64_t before = now_ns();
  const uint64_t cycles = read_cycle_counter();
  const uint64_t after = now_ns();
  scratch.output_of("jitprof record -q -- sleep 0.1");
  const uint64_t time = perfdata::TimeConversion::of(perfdata::Recording(scratch.path("perf.data")))->time_of(cycles);
  CHECK(time + kNsPerMs > before);
  CHECK(time < after + kNsPerMs);
}

TEST_CASE("no name in a recording makes inject write outside its folder") {
  const Scratch scratch;
  const std::string listing = "find . -path './in/deep/out*' -prune -o -type f -exec cksum {} + -o -print | sort";
  for (const std::string folder : {"in/a/..", "in/a/.", "in/../..x", "in/b c\n"}) {
    RecordingBuilder recording;
    scratch.output_of("mkdir -p in/deep in/a");
    recording.comm(2, {.pid = 70, .tid = 70, .name = "../../comm"});
    write_dump(scratch, recording, 0, "../../../escaped/\n/name", folder);
    recording.mmap(6, 70, 0x9000, 4, scratch.path("in/../jitted-70-9.so"));
    recording.sample(2000, 70, {kCode});
    // A second process with that pid makes inject look for a folder's name in the recording.
    for (const bool is_reused : {false, true}) {
      if (is_reused) {
        recording.comm(3, {.pid = 71, .tid = 71, .name = "other"});
        const std::string other = scratch.write("other/jit-70.dump", scratch.read(folder + "/jit-70.dump"));
        recording.mmap(5, 71, 0x1000, 0x1000, other);
        recording.sample(1500, 71, {kCode});
      }
      recording.write(scratch.path("in/perf.data"));
      const std::string before = scratch.output_of(listing);
      const Result result = scratch.run("jitprof inject -j --all-code -i in/perf.data -o in/deep/out");
      CHECK_MESSAGE((result.status == 0 || (is_reused && contains(result.err, "several dumps"))), result.err);
      CHECK(scratch.output_of(listing) == before);
    }
  }
  CHECK(std::filesystem::exists(scratch.path("in/deep/out.jit/jitted-70-1.so")));
}

}  // namespace
}  // namespace jitprof::test
