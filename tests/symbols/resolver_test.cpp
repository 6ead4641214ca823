#include "symbols/resolver.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/error.h"
#include "symbols/names.h"
#include "symbols/running_kernel.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::symbols {
namespace {

using test::contains;
using test::FakeJvm;
constexpr uint32_t kPid = FakeJvm::kPid;

struct Resolved {
  std::string stacks;  ///< each sample's frames, leaf first, with " < " between them and " | " between samples
  std::string notes;
};

Resolved resolve(const std::string& path, Lines lines = Lines::kNone) {
  const perfdata::Recording recording(path);
  FrameTable frames;
  SymbolStore store(frames, {lines});
  Resolver resolver(recording, store);
  Resolved result;
  perfdata::OrderedStream stream(recording);
  while (const perfdata::Record* record = stream.next()) {
    resolver.processes().apply(*record);
    if (record->type != PERF_RECORD_SAMPLE) continue;
    const char* separator = result.stacks.empty() ? "" : " | ";
    for (const FrameId id :
         resolver.stack_of(*perfdata::decode_sample(record->bytes, recording.events()[0].attr)).frames) {
      result.stacks += std::exchange(separator, " < ") + std::string(frames[id].name);
      if (frames[id].line != 0) result.stacks += fmt::format(":{}", frames[id].line);
    }
  }
  for (const std::string& note : resolver.notes()) result.notes += note;
  return result;
}

std::string error_of(const std::string& path) {
  try {
    return "no error: " + resolve(path).stacks;
  } catch (const Error& error) {
    return error.what() + error.remedy();
  }
}

TEST_CASE("a return address belongs to the call before it, and inlined methods are frames") {
  FakeJvm jvm;
  jvm.compile(50, 0, jvm.method("outer"), 4, jvm.method("inner"));
  const uint64_t border = FakeJvm::kCodeCache + FakeJvm::kCodeSize / 2;
  jvm.recording.sample(20, kPid, {border, border});
  CHECK(resolve(jvm.write(), Lines::kJit).stacks == "app.Main.inner:20 < app.Main.outer:11 < app.Main.outer:10");
}

TEST_CASE("a cached address follows unloads, the agent's stop and a library's mapping") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method("first"));
  jvm.code.add_unload({30, FakeJvm::kCodeCache});
  jvm.compile(45, 0, jvm.method("second"));
  jvm.code.side().patch<uint64_t>(jitdump::kStoppedAtOffset, 60);
  jvm.recording.mmap(35, kPid, FakeJvm::kCodeCache, 0x20'0000, "//anon");
  jvm.recording.mmap(70, kPid, FakeJvm::kCodeCache, 0x1000, "/gone/libz.so");
  for (const uint64_t time : {25, 40, 65, 75}) jvm.recording.sample(time, kPid, {FakeJvm::in(0)});
  CHECK(resolve(jvm.write()).stacks ==
        "app.Main.first | app.Main.second | [unnamed: the agent had stopped] | [unnamed: libz.so is missing]");
}

TEST_CASE("a child has its parent's code until it execs") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method("spawn"));
  jvm.recording.fork({.pid = 71, .parent_pid = kPid, .tid = 71, .parent_tid = kPid, .time = 30});
  jvm.recording.sample(35, 71, {FakeJvm::in(0)});
  jvm.recording.comm(40, {.pid = 71, .tid = 71, .name = "ls", .exec = true});
  jvm.recording.sample(45, 71, {FakeJvm::in(0)});
  CHECK(resolve(jvm.write()).stacks == "app.Main.spawn | [unnamed: unknown code]");
}

TEST_CASE("the recorder's dump defines the reserved addresses") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method("run"));
  jitdump::CodeWriter markers(kPid, FakeJvm::kStart);
  markers.add_code({.time = 20,
                    .address = jitdump::kReservedStart,
                    .code = FakeJvm::kBytes,
                    .name = "[incomplete: too deep]",
                    .details = {.kind = jitdump::CodeKind::kMarker}});
  jvm.write_dump(markers, "perf.data.jit/frames");
  jvm.recording.mmap(15, kPid, 0x6000, 0x1000, "/gone/frames/jit-70.dump");
  jvm.recording.sample(30, kPid, {FakeJvm::in(0), jitdump::kReservedStart + 1});
  CHECK(resolve(jvm.write()).stacks == "app.Main.run < [incomplete: too deep]");
}

TEST_CASE("a dump without a side file has perf's names, lines and moves") {
  FakeJvm jvm;
  Encoder& dump = jvm.code.dump();
  const std::array<jitdump::LineRow, 1> rows = {{{.address = FakeJvm::kCodeCache, .line = 7, .file = "String.java"}}};
  jitdump::write_debug_info(dump, 20, FakeJvm::kCodeCache, rows);
  jitdump::write(dump, jitdump::CodeLoad{.time = 20,
                                         .address = FakeJvm::kCodeCache,
                                         .name = "Ljava/lang/String;indexOf(II)I",
                                         .code = FakeJvm::kBytes});
  jitdump::write(dump, jitdump::CodeMove{.time = 40, .new_address = FakeJvm::kCodeCache + FakeJvm::kCodeSize});
  jvm.recording.sample(30, kPid, {FakeJvm::in(0)});
  jvm.recording.sample(50, kPid, {FakeJvm::in(1), FakeJvm::in(0)});
  const std::string path = jvm.write();
  jvm.scratch.output_of("rm perf.data.jit/jit-70.side");
  CHECK(resolve(path, Lines::kJit).stacks ==
        "java.lang.String.indexOf:7 | java.lang.String.indexOf:7 < [unnamed: unknown code]");
}

TEST_CASE("what is wrong with a dump is said") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method("kept"));
  jvm.compile(21, 1, jvm.method("last"));
  jvm.recording.sample(30, kPid, {FakeJvm::in(0), FakeJvm::in(1)});
  const std::string path = jvm.write();

  SUBCASE("cut") {
    jvm.scratch.output_of("truncate -s -5 perf.data.jit/jit-70.dump");
    CHECK(resolve(path).stacks == "app.Main.kept < [unnamed: unknown code]");
    CHECK(contains(resolve(path).notes, "jit-70.dump is cut short"));
  }
  SUBCASE("missing") {
    jvm.scratch.output_of("rm -r perf.data.jit");
    CHECK(contains(error_of(path), "its dump is missing: /gone/jit-70.dump"));
  }
  SUBCASE("left by an earlier or later process with the same pid") {
    for (const uint64_t time : {FakeJvm::kStart - 1, 5 * kNsPerSecond}) {
      jitdump::CodeWriter other(kPid, time);
      jvm.write_dump(other, "perf.data.jit");
      CHECK(contains(error_of(path), "its dump is missing"));
    }
  }
  SUBCASE("on another clock") {
    jvm.recording.metadata().events[0].attr.use_clockid = 0;
    CHECK(contains(error_of(jvm.write()), "-k 1"));
  }
}

TEST_CASE("a dump is needed only for JIT code, and a JVM without the agent is no error") {
  FakeJvm with_marker;
  with_marker.recording.sample(30, kPid, {0x1010});
  CHECK(resolve(with_marker.recording.write(with_marker.scratch.path("p"))).stacks ==
        "[unnamed: libjvm.so is missing]");

  FakeJvm bare("");
  bare.recording.sample(30, kPid, {FakeJvm::in(0)});
  const Resolved resolved = resolve(bare.write());
  CHECK(resolved.stacks == "[unnamed: JVM without the agent]");
  CHECK(contains(resolved.notes, "jitprof record"));
}

TEST_CASE("native code is named from the recorded file only") {
  SKIP_UNLESS(test::has_program("c++") && test::has_program("objcopy"), "needs c++ and binutils");
  const test::Scratch scratch;
  scratch.write("a.cpp", R"(extern "C" int puts(const char*);
namespace ns { volatile int sink;
__attribute__((always_inline)) inline void inner() { sink = puts("x"); }
__attribute__((used)) static void outer(int) { inner(); sink = 2; }
})");
  const std::string compile = "c++ -O1 -g -shared -fPIC -o liba.so a.cpp -Wl,--build-id=";
  scratch.output_of(compile + "0x0102030405060708");
  const auto address_of = [&](const std::string& pattern) {
    const std::string line = scratch.output_of("objdump -d liba.so | grep -m1 '" + pattern + "'");
    return 0x10'0000 + std::stoull(line, nullptr, 16);
  };
  test::RecordingBuilder recording;
  const std::string library = scratch.path("liba.so");
  recording.mmap(1, {.pid = 1,
                     .address = 0x10'0000,
                     .size = 0x4000,
                     .build_id = perfdata::BuildId::of(bytes_of("\1\2\3\4\5\6\7\10")),
                     .path = library});
  recording.sample(2, 1, {address_of("<puts@plt>:"), address_of("call.*puts@plt") + 5});
  const std::string path = recording.write(scratch.path("perf.data"));
  CHECK(resolve(path).stacks == "puts@plt < ns::outer");
  CHECK(resolve(path, Lines::kAll).stacks == "puts@plt < ns::inner:3 < ns::outer:4");

  scratch.output_of("objcopy --only-keep-debug liba.so a.debug && objcopy -S --add-gnu-debuglink=a.debug liba.so");
  CHECK(resolve(path, Lines::kAll).stacks == "puts@plt < ns::inner:3 < ns::outer:4");
  scratch.output_of("rm a.debug");
  CHECK(resolve(path).stacks == "puts@plt < [unnamed: no symbol in liba.so]");

  scratch.output_of(compile + "0x0102030405060709");
  CHECK(resolve(path).stacks == "[unnamed: liba.so has changed] < [unnamed: liba.so has changed]");
  CHECK(contains(resolve(path).notes, library + " has changed"));
}

TEST_CASE("kernel code is named under the recorded kernel only, wherever that lay") {
  const test::Scratch scratch;
  const uint64_t text = running_kernel_text_address();
  SKIP_UNLESS(text != 0 && !running_kernel_build_id().empty(), "the kernel hides its symbols");
  const uint64_t function = std::stoull(scratch.output_of("grep -m1 ' vfs_read$' /proc/kallsyms"), nullptr, 16);
  const auto stacks_under = [&](const std::string& build_id) {
    constexpr uint64_t kShift = 0x20'0000;
    test::RecordingBuilder recording;
    recording.mmap(1, {.misc = PERF_RECORD_MISC_KERNEL,
                       .pid = perfdata::kKernelPid,
                       .address = text + kShift,
                       .size = 0x400'0000,
                       .file_offset = text + kShift,
                       .build_id = perfdata::BuildId::of(bytes_of(build_id)),
                       .path = "[kernel.kallsyms]_text"});
    recording.sample({.misc = PERF_RECORD_MISC_KERNEL, .ip = function + kShift + 4, .time = 2});
    return resolve(recording.write(scratch.path("perf.data"))).stacks;
  };
  CHECK(stacks_under(running_kernel_build_id()) == "vfs_read");
  CHECK(stacks_under("another") == "[unnamed: another kernel]");
}

TEST_CASE("symbols split into a name and a signature") {
  const auto parsed = [](std::string_view symbol) {
    return parse_symbol(symbol).name + " / " + parse_symbol(symbol).signature;
  };
  CHECK(parsed("_ZNK5Klass2isEPKS_.cold") == "Klass::is / (Klass const*) const");
  CHECK(parsed("_Z3maxIiET_S0_S0_") == "max<int> / (int, int)");
  CHECK(parsed("_ZN1AclEPFviE") == "A::operator() / (void (*)(int))");
  CHECK(parsed("_ZlsIiEvR1AT_") == "operator<< <int> / (A&, int)");
  CHECK(parsed("_ZN12_GLOBAL__N_11fEv") == "(anonymous namespace)::f / ()");
  CHECK(parsed("_Znwm@plt") == "operator new@plt / (unsigned long)");
  CHECK(parsed("La/B$$Lambda.0x00007f;run(La/C;)V") == "a.B$$Lambda.run / (La/C;)V");
  CHECK(parsed("LazyCompile:f (a.js)") == "LazyCompile:f (a.js) / ");
  CHECK(readable_signature("(I[[Ljava/lang/String;)V") == "(int, String[][])");
  CHECK(readable_signature("(La/B;)[J", true) == "(a.B) long[]");
  CHECK(readable_signature("(La/B") == "(La/B");
}

}  // namespace
}  // namespace jitprof::symbols
