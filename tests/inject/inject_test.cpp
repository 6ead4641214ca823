#include <sys/stat.h>

#include <map>

#include "jitdump/code_writer.h"
#include "jitdump/summary.h"
#include "perfdata/record_stream.h"
#include "symbols/callchain.h"
#include "symbols/names.h"
#include "symbols/process_table.h"
#include "tests/support/corpus.h"
#include "tests/support/inputs.h"
#include "tests/support/jdks.h"
#include "tests/support/recording_builder.h"
#include "tests/support/skip.h"

namespace jitprof::inject {
namespace {

using namespace test;

constexpr uint32_t kPid = 70;
constexpr uint64_t kCache = 0x7000'0000;
constexpr uint64_t kCacheSize = 0x10'0000;
constexpr uint64_t kMs = 1'000'000;
constexpr const char* kInject = "jitprof inject -j -i in -o out";

/// A made-up JVM, whose dump lies in the folder "dumps".
struct Jvm {
  explicit Jvm(std::endian order = std::endian::native) : recording(order) {
    recording.comm(1, {.pid = kPid, .tid = kPid, .name = "java", .exec = true});
    recording.mmap(3, kPid, 0x1000, 0x1000, scratch.path("dumps/jit-70.dump"));
    grow_cache(4);
  }

  void grow_cache(uint64_t time) { recording.mmap(time, kPid, kCache, kCacheSize, "//anon"); }

  void load(uint64_t time, uint64_t offset, size_t size, std::string_view name) {
    code.add_code(
        {.time = time, .address = kCache + offset, .code = bytes_of(std::string(size, '\x90')), .name = name});
  }

  /// Loads a method whose line is `line`.
  void compile(uint64_t time, uint64_t offset, uint32_t size, std::string_view name, uint32_t line = 1) {
    const uint32_t method = code.add_method({"C", name, "()V", "C.java"});
    const jitdump::Scope scope{.method = method, .line = line};
    const jitdump::ScopeRange range{.end = size};
    code.add_code({.time = time,
                   .address = kCache + offset,
                   .code = bytes_of(std::string(size, '\x90')),
                   .details = {.method = method, .kind = jitdump::CodeKind::kCompiled},
                   .scopes = {&scope, 1},
                   .ranges = {&range, 1}});
  }

  void write() {
    scratch.write("dumps/jit-70.dump", text_of(code.dump().view()));
    scratch.write("dumps/jit-70.side", text_of(code.side().view()));
    recording.write(scratch.path("in"));
  }

  Scratch scratch;
  RecordingBuilder recording;
  jitdump::CodeWriter code{kPid, 2};
};

/// The names of the JIT frames in each sample, leaf first, as our resolver finds them.
std::string our_names(const std::string& path) {
  const perfdata::Recording recording(path);
  symbols::ProcessTable processes(recording);
  perfdata::OrderedStream stream(recording);
  std::string names;
  while (const perfdata::Record* record = stream.next()) {
    processes.apply(*record);
    if (record->type != PERF_RECORD_SAMPLE) continue;
    const perfdata::Sample sample =
        perfdata::decode_sample(record->bytes, recording.events()[0].attr, recording.order()).value();
    symbols::for_each_address(sample, [&](symbols::CodeAddress address) {
      const symbols::JitCode* code = processes.jit_code_at(sample.pid, sample.time, address.value).code;
      if (code != nullptr) names += symbols::parse_symbol(code->load->name).name + ";";
    });
    names += "\n";
  }
  return names;
}

/// The same, as stock perf finds them.
std::string perf_names(const Scratch& scratch, const std::string& perf, const std::string& name) {
  return scratch.output_of("set -o pipefail; " + perf + " script --no-inline --no-demangle -F ip,sym,dso -i " +
                           quote(name) +
                           R"( | awk -v RS= -F'\n' '{ for (i = 1; i <= NF; i++) if ($i ~ /jitted-/) {
                                 sub(/^[ \t]*[0-9a-f]+ /, "", $i); sub(/ \(\/.*/, "", $i); printf "%s;", $i }
                               print "" }')");
}

void check_names(const Scratch& scratch, const std::string& name, const std::string& expected) {
  CHECK(our_names(scratch.path(name)) == expected);
  SKIP_UNLESS(!perfs().empty(), "no perf");
  for (const std::string& perf : perfs()) CHECK(perf_names(scratch, perf, name) == expected);
}

TEST_CASE("perf gets the right names while code comes late, goes, and is hidden by a growing cache") {
  for (const std::endian order : kByteOrders) {
    Jvm jvm(order);
    const auto sample = [&](uint64_t ms, const std::vector<uint64_t>& stack, uint32_t pid = kPid) {
      jvm.recording.sample(ms * kMs, pid, stack);
    };
    jvm.compile(11 * kMs, 0x100, 0x80, "first");
    jvm.compile(12 * kMs, 0x200, 0x80, "caller");
    jvm.compile(13 * kMs, 0x300, 0x80, "never sampled");
    sample(10, {kCache + 0x170, kCache + 0x210});
    jvm.grow_cache(20 * kMs);
    sample(30, {kCache + 0x100, kCache + 0x210});
    jvm.recording.fork({.pid = 71, .parent_pid = kPid, .tid = 71, .parent_tid = kPid, .time = 40 * kMs});
    sample(41, {kCache + 0x100}, 71);
    jvm.recording.comm(42 * kMs, {.pid = 71, .tid = 71, .name = "sh", .exec = true});
    sample(43, {kCache + 0x100}, 71);
    jvm.code.add_unload({.time = 50 * kMs, .address = kCache + 0x100});
    sample(60, {kCache + 0x170, kCache + 0x210});
    jvm.compile(71 * kMs, 0x100, 0x40, "second");
    sample(70, {kCache + 0x100});
    jvm.write();

    jvm.scratch.output_of(kInject);
    const std::string expected = "C.first;C.caller;\nC.first;C.caller;\nC.first;\n\nC.caller;\nC.second;\n";
    CHECK(our_names(jvm.scratch.path("in")) == expected);
    check_names(jvm.scratch, "out", expected);
    CHECK(perfdata::Recording(jvm.scratch.path("out")).order() == order);
    CHECK(jvm.scratch.output_of("ls out.jit | xargs") ==
          "jit-70.dump jit-70.side jitted-70-0.so jitted-70-1.so jitted-70-3.so\n");
  }
}

TEST_CASE("perf agrees with the resolver on random overlapping code") {
  std::mt19937 random(1);
  Jvm jvm;
  for (uint64_t step = 1; step <= 6000; ++step) {
    const uint64_t time = (step + 5) / 3 * kMs;
    const uint64_t offset = random() % 64 * 0x40;
    if (const unsigned choice = random() % 100; choice < 4) {
      jvm.compile(time, offset, 0x40 * (1 + random() % 4), fmt::format("m{}", step));
    } else if (choice == 4) {
      jvm.load(time, offset, 0x10 << random() % 6, fmt::format("stub{}", step));
    } else if (choice < 8) {
      jvm.code.add_unload({.time = time, .address = kCache + offset});
    } else if (choice == 8) {
      jvm.grow_cache(time);
    } else {
      jvm.recording.sample(time, kPid,
                           {kCache + offset, kCache + (random() % 0x1000 | 1), kCache + (offset + 0x21),
                            kCache + (random() % 0x1000 | 1)});
    }
  }
  jvm.write();
  jvm.scratch.output_of(kInject);
  const std::string expected = our_names(jvm.scratch.path("in"));
  CHECK(std::ranges::count(expected, ';') > 10'000);
  check_names(jvm.scratch, "out", expected);
}

TEST_CASE("perf names a caller whose last instruction is the call") {
  Jvm jvm;
  jvm.compile(5, 0, 8, "caller");
  jvm.compile(6, 8, 8, "next");
  jvm.recording.sample(10, kPid, {kCache + 9, kCache + 8});
  jvm.recording.sample(11, kPid, {kCache + 8});
  jvm.write();
  jvm.scratch.output_of(kInject);
  check_names(jvm.scratch, "out", "C.next;C.caller;\nC.next;\n");
}

/// One sample, in the first of two methods.
void write_small(Jvm& jvm) {
  jvm.compile(10, 0, 0x40, "hot", 42);
  jvm.compile(11, 0x40, 0x40, "cold");
  jvm.recording.sample(20, kPid, {kCache + 8});
  jvm.write();
}

TEST_CASE("perf finds the source line and the build id, and the home folder stays empty") {
  SKIP_UNLESS(!perfs().empty() && has_program("addr2line"), "no perf or no binutils");
  Jvm jvm;
  write_small(jvm);
  CHECK(jvm.scratch.output_of(std::string(kInject) + " && ls -A home").empty());
  const std::string id = jvm.scratch.output_of("readelf -n out.jit/jitted-70-0.so | awk '/Build ID/ { printf $3 }'");
  for (const std::string& perf : perfs()) {
    CHECK(contains(jvm.scratch.output_of(perf + " report -i out --stdio -g none --sort srcline"), "C.java:42"));
    CHECK(contains(jvm.scratch.output_of(perf + " buildid-list -i out"), id));
  }
}

TEST_CASE("the output is private, stands alone, and can be moved and injected again") {
  Jvm jvm;
  const Scratch& scratch = jvm.scratch;
  jitdump::CodeWriter frames(kPid, 2, uint64_t{1} << 32);
  frames.add_code({.time = 5, .address = jitdump::kReservedStart, .code = bytes_of("none"), .name = "interpreted"});
  scratch.write("in.jit/frames/jit-70.dump", text_of(frames.dump().view()));
  jitdump::write_summary(scratch.path("in.jit"), {.user_ns = 5});
  jvm.recording.mmap(5, kPid, 0x2000, 0x1000, scratch.path("in.jit/frames/jit-70.dump"));
  jvm.recording.sample(15, kPid, {jitdump::kReservedStart});
  write_small(jvm);

  scratch.output_of("jitprof inject -j -i in -o 'a b' && rm -r in in.jit dumps");
  const std::string expected = "interpreted;\nC.hot;\n";
  check_names(scratch, "a b", expected);
  CHECK(scratch.output_of("find a* -perm /077").empty());
  scratch.output_of("mv 'a b' in && mv 'a b.jit' in.jit");
  CHECK(our_names(scratch.path("in")) == expected);
  for (const char* option : {" --all-code", ""}) {
    scratch.output_of(std::string(kInject) + option);
    check_names(scratch, "out", expected);
    CHECK(read_file(scratch.path("out.jit/jitted-70-1.so")).has_value() == (*option != '\0'));
  }
  CHECK(jitdump::read_summary(scratch.path("out.jit")).value().user_ns == 5);
  CHECK(scratch.output_of("ls | xargs") == "home in in.jit out out.jit\n");
}

TEST_CASE("processes that share a pid, and loads that share an index, get images of their own") {
  Jvm jvm;
  jvm.recording.comm(30, {.pid = kPid, .tid = kPid, .name = "java", .exec = true});
  jvm.recording.mmap(32, kPid, 0x1000, 0x1000, jvm.scratch.path("later/jit-70.dump"));
  Encoder dump;
  write(dump, jitdump::DumpHeader{.pid = kPid, .time = 31});
  write(dump, jitdump::CodeLoad{.time = 33, .address = kCache, .name = "one", .code = bytes_of("code")});
  write(dump, jitdump::CodeLoad{.time = 34, .address = kCache + 8, .name = "two", .code = bytes_of("code")});
  jvm.scratch.write("later/jit-70.dump", text_of(dump.view()));
  jvm.recording.sample(40, kPid, {kCache, kCache + 10});
  write_small(jvm);
  jvm.scratch.output_of(std::string(kInject) + " && rm -r dumps later");
  check_names(jvm.scratch, "out", "C.hot;\none;two;\n");
}

TEST_CASE("a failure says why, and changes nothing") {
  Jvm jvm;
  write_small(jvm);
  const Scratch& scratch = jvm.scratch;
  scratch.output_of(kInject);
  jvm.recording.metadata().events[0].attr.use_clockid = 0;
  jvm.recording.write(scratch.path("other-clock"));
  scratch.write("busy.jit/notes.txt", "mine");
  const auto check_refused = [&](const std::string& command, const char* message) {
    const std::string listing = "find * -type f -exec cksum {} + -o -print | sort";
    const std::string before = scratch.output_of(listing);
    const Result result = scratch.run(command);
    CHECK(result.status == 1);
    CHECK_MESSAGE(contains(result.err, message), result.err);
    CHECK(scratch.output_of(listing) == before);
  };
  check_refused("jitprof inject -i in -o out", "Add -j");
  check_refused("jitprof inject -j -i in", "Add -o");
  check_refused("jitprof inject -j -i in -o ./in", "both the input and the output");
  check_refused("jitprof inject -j -i in -o -", "not a regular file");
  check_refused("jitprof inject -j -i in -o no/folder", "No such file");
  check_refused("jitprof inject -j -i in -o busy", "notes.txt is no part of a recording");
  check_refused("jitprof inject -j -i none -o out", "No such file");
  check_refused("jitprof inject -j -i other-clock -o out", "another clock");
  check_refused(std::string("trap '' XFSZ; ulimit -f 1; ") + kInject, "File too large");
  scratch.output_of("mv dumps elsewhere");
  check_refused(kInject, "its dump is missing");
  scratch.output_of("ln -s out.jit dumps");
  check_refused(kInject, "the input needs");
}

TEST_CASE("another user's recording needs -f") {
  SKIP_UNLESS(geteuid() == 0, "only root can give a file away");
  Jvm jvm;
  write_small(jvm);
  CHECK(contains(jvm.scratch.run(std::string("chown 12345 in; ") + kInject).err, "add -f"));
  jvm.scratch.output_of(std::string(kInject) + " -f");
}

TEST_CASE("a cut recording is injected as far as it goes, also from standard input") {
  Jvm jvm;
  write_small(jvm);
  const Result result = jvm.scratch.run("head -c -10 in | jitprof inject -j -i - -o out");
  CHECK(result.status == 0);
  CHECK(contains(result.err, "cut short"));
  check_names(jvm.scratch, "out", "C.hot;\n");
}

/// Without those that only frame others or make up a pipe's header.
std::map<std::string, int> records_of(const perfdata::Recording& recording) {
  using namespace perfdata;
  std::map<std::string, int> records;
  RecordStream stream(recording);
  while (const Record* record = stream.next()) {
    constexpr std::array<uint32_t, 5> kLeftOut = {kFinishedRound, kAttrRecord, kFeatureRecord, kBuildIdRecord,
                                                  kTracingDataRecord};
    if (std::ranges::count(kLeftOut, record->type) == 0) ++records[std::string(text_of(record->bytes))];
  }
  return records;
}

void check_aux_index(const perfdata::Recording& output, const std::vector<uint8_t>& index) {
  Cursor entries(index);
  for (uint64_t left = entries.u64(); left > 0; --left) {
    const perf_event_header header = perfdata::header_of(output.data().subspan(entries.u64() - output.data_offset()));
    CHECK(listed(header.type, header.size) == listed(uint32_t{perfdata::kAuxTraceRecord}, entries.u64()));
  }
}

TEST_CASE("the corpus passes through with every record and feature") {
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  const Scratch scratch;
  for (const CorpusRecording& file : corpus_recordings()) {
    INFO(file.path);
    scratch.output_of("jitprof inject -j -f -o out -i " + quote(file.path));
    const perfdata::Recording input(file.path);
    const perfdata::Recording output(scratch.path("out"));
    CHECK((records_of(input) == records_of(output)));
    CHECK(input.features().build_ids.size() == output.features().build_ids.size());
    for (const auto& [id, content] : input.features().raw) {
      if (id != perfdata::kAuxTraceFeature) CHECK(output.features().raw.at(id) == content);
    }
    if (contains(file.path, "intel_pt")) check_aux_index(output, output.features().raw.at(perfdata::kAuxTraceFeature));
    if (perfs().empty()) continue;
    const std::string stats = scratch.output_of(perfs().back() + " report --stats -i out | tr -s ' '");
    CHECK(contains(stats, fmt::format("SAMPLE events: {} ", file.samples)));
  }
}

TEST_CASE("perf names a real JVM's code after inject") {
  SKIP_UNLESS(!perfs().empty(), "no perf");
  const Scratch scratch;
  const std::string record = perfs()[0] + " record -N -B --no-bpf-event -g -k 1 -F 999 -e cpu-clock:u -o in ";
  SKIP_UNLESS(scratch.run(record + "true").status == 0, "perf cannot record here");
  scratch.output_of(record + newest_jdk().java() + "-XX:+PreserveFramePointer -agentpath:$AGENT Spin 300");
  scratch.output_of(kInject);
  const std::string expected = our_names(scratch.path("in"));
  CHECK(contains(expected, "Spin.work;"));
  check_names(scratch, "out", expected);
}

}  // namespace
}  // namespace jitprof::inject
