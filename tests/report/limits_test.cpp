#include <zstd.h>

#include "perfdata/layout.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

/// The sanitizers reserve more address space than any cap allows.
Result report_under_cap(const Scratch& scratch, int megabytes = 300) {
#ifdef __SANITIZE_ADDRESS__
  const std::string cap = "export ASAN_OPTIONS=hard_rss_limit_mb=" + std::to_string(4 * megabytes);
#else
  const std::string cap = "ulimit -v " + std::to_string(megabytes * 1024);
#endif
  return scratch.run(cap + "; ulimit -t 30; jitprof report");
}

void check_refusal(const Result& result, std::string_view words) {
  CHECK(result.status == 1);
  CHECK_MESSAGE(contains(result.err, words), result.err);
}

void add_nested_code(FakeJvm& jvm, uint32_t depth) {
  const uint32_t method = jvm.method("nested");
  std::vector<jitdump::Scope> scopes = {{.method = method}};
  while (scopes.size() < depth) scopes.push_back({static_cast<uint32_t>(scopes.size() - 1), method});
  const std::array ranges = {jitdump::ScopeRange{FakeJvm::kCodeSize, depth - 1}};
  jvm.code.add_code({.time = 20,
                     .address = FakeJvm::kCodeCache,
                     .code = FakeJvm::kBytes,
                     .details = {.method = method, .kind = jitdump::CodeKind::kCompiled, .tier = 1},
                     .scopes = scopes,
                     .ranges = ranges});
}

/// Adds `count` compressed records, each of which unpacks to `megabytes` of records that wait to be sorted.
void add_bombs(FakeJvm& jvm, int count, int megabytes) {
  RecordingBuilder plain;
  while (plain.records().size() < 4 << 20) plain.comm(30, {.pid = 1, .tid = 1, .name = std::string(4000, 'x')});
  std::string frame(perfdata::kMaxRecordSize, '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), plain.records().view().data(), plain.records().size(), 1));
  for (int i = 0; i < count; ++i) {
    const perfdata::RecordFrame record(jvm.recording.records(), perfdata::kCompressedRecord, 0, 1);
    REQUIRE(frame.size() * megabytes / 4 < perfdata::kMaxRecordSize - perfdata::kRecordHeaderSize);
    for (int size = 0; size < megabytes; size += 4) jvm.recording.records().bytes(bytes_of(frame));
  }
}

TEST_CASE("a stack that fills its record is read, and one that claims more is refused") {
  FakeJvm jvm;
  add_nested_code(jvm, 15);
  const size_t start = jvm.recording.records().size();
  jvm.recording.sample(30, FakeJvm::kPid, std::vector(8180, FakeJvm::in(0)));
  jvm.write();
  CHECK(contains(report_under_cap(jvm.scratch).out, "100.00%  [JIT]    app.Main.nested"));

  constexpr size_t kCountOffset = 48;
  jvm.recording.records().patch(start + kCountOffset, uint64_t{1} << 40);
  jvm.write();
  check_refusal(report_under_cap(jvm.scratch), "perf.data is damaged: the record at byte");
}

TEST_CASE("too many frames in a stack are refused") {
  FakeJvm jvm;
  add_nested_code(jvm, 1024);
  jvm.recording.sample(30, FakeJvm::kPid, std::vector(8000, FakeJvm::in(0)));
  jvm.write();
  check_refusal(report_under_cap(jvm.scratch), "perf.data has a stack of more than 262144 frames");
}

TEST_CASE("code that is inlined too deeply keeps its own name, with a note") {
  FakeJvm jvm;
  add_nested_code(jvm, 100'000);
  jvm.recording.sample(30, FakeJvm::kPid, {FakeJvm::in(0)});
  jvm.write();
  const Result result = report_under_cap(jvm.scratch);
  CHECK(contains(result.out, "app.Main.nested"));
  CHECK(contains(result.out, "jit-70.side is damaged, or inlines more than 1024 levels deep"));
}

TEST_CASE("too long a name is refused") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method(std::string(2'000'000, 'x')));
  jvm.recording.sample(30, FakeJvm::kPid, {FakeJvm::in(0)});
  jvm.write();
  check_refusal(report_under_cap(jvm.scratch), "jit-70.dump has a name of 2000009 bytes, and the limit is 1048576");
}

TEST_CASE("compressed records that unpack too far are refused") {
  FakeJvm one;
  add_bombs(one, 1, 300);
  one.write();
  check_refusal(report_under_cap(one.scratch, 500), "a compressed record unpacks to more than 256 MB");

  FakeJvm many;
  add_bombs(many, 100, 200);
  many.write();
  check_refusal(report_under_cap(many.scratch, 1300), "more than 1024 MB of compressed records that must be sorted");
}

}  // namespace
}  // namespace jitprof::test
