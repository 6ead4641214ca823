// What jitprof adds to jitdump: the side file, Java names, the writer of both files, and the summary.

#include <doctest/doctest.h>

#include "jitdump/code_writer.h"
#include "jitdump/dump_reader.h"
#include "jitdump/java_names.h"
#include "jitdump/side_reader.h"
#include "jitdump/summary.h"
#include "tests/support/inputs.h"
#include "tests/support/shell.h"

namespace jitprof::jitdump {
namespace {

using namespace test;

const std::vector<Scope> kScopes = {{kNone, 0, -1, 10}, {0, 1, 3, 20}, {0, 1, 4, 20}, {kNone, 0, 9, 11}};
const std::vector<ScopeRange> kRanges = {{4, 0}, {6, 1}, {8, 2}, {12, 3}};

Encoder side_file(std::endian order, std::span<const Scope> scopes = kScopes) {
  Encoder file(order);
  write(file, SideHeader{.pid = 7, .dump_time = 1, .stopped_at = 2});
  write(file, Method{"A.a", "()V", "A.java"});
  write(file, Method{"B.b", "(I)I", ""});
  write(file,
        CodeDetails{.index = 5,
                    .method = 0,
                    .compile_id = 6,
                    .kind = CodeKind::kCompiled,
                    .tier = 4,
                    .flags = kOnStackReplacement},
        scopes, kRanges);
  write(file, Unload{.time = 8, .address = 0x1000});
  return file;
}

TEST_CASE("a side file reads back, in either byte order") {
  for (const std::endian order : kByteOrders) {
    const Encoder file = side_file(order);
    const SideFile side = parse_side_file(file.view(), "f");
    CHECK(listed(side.header.pid, side.header.dump_time, side.header.stopped_at) == listed(7, 1, 2));
    CHECK(Cursor(file.view().subspan(kStoppedAtOffset), order).u64() == 2);
    CHECK(side.methods.at(1).signature == "(I)I");
    const DescribedCode& code = side.code.at(0);
    CHECK(listed(code.index, code.compile_id, code.kind == CodeKind::kCompiled, code.tier, code.flags) ==
          listed(5, 6, true, 4, int{kOnStackReplacement}));
    const ScopeTable table = side.scopes_of(code).value();
    CHECK((table.scopes == kScopes && table.ranges == kRanges));
    CHECK(listed(table.scope_at(3), table.scope_at(4), table.scope_at(12)) == listed(0, 1, kNone));
    CHECK(listed(side.unloads.at(0).time, side.unloads[0].address) == listed(8, 0x1000));
  }
}

TEST_CASE("packed tables hold any number, and methods count on across a restart") {
  std::vector<Scope> scopes;
  scopes.reserve(320);
  for (uint32_t bit = 0; bit < 320; ++bit) {
    scopes.push_back({.bci = static_cast<int32_t>(1U << bit % 32), .line = bit % 2 == 0 ? 0 : UINT32_MAX >> bit % 31});
  }
  Encoder file = side_file(std::endian::native);
  write_restart(file);
  write(file, Method{"C.c", "()V", ""});
  write(file, CodeDetails{.index = 6, .method = 0}, scopes, kRanges);
  const SideFile side = parse_side_file(file.view(), "f");
  CHECK(side.methods.at(side.code.at(1).method).name == "C.c");
  for (Scope& scope : scopes) scope.method = 2;
  CHECK(side.scopes_of(side.code[1]).value().scopes == scopes);
}

TEST_CASE("a side file cut at any byte keeps its whole records") {
  const Encoder file = side_file(std::endian::native);
  size_t whole_prefixes = 0;
  for (size_t size = 0; size <= file.size(); ++size) {
    const SideFile side = parse_side_file(file.view().first(size), "f");
    whole_prefixes += side.ending == Ending::kWhole;
    CHECK(side.ending != Ending::kMalformed);
    // The first whole prefix is the header alone.
    CHECK(side.methods.size() + side.code.size() + side.unloads.size() == std::max<size_t>(whole_prefixes, 1) - 1);
  }
  CHECK(whole_prefixes == 5);
}

TEST_CASE("every number in a damaged side file's tables is a valid index") {
  const Encoder original = side_file(std::endian::native);
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string file = mutated(text_of(original.view()), random);
    error_of([&] {
      const SideFile side = parse_side_file(bytes_of(file), "f");
      for (const DescribedCode& code : side.code) {
        const ScopeTable table = side.scopes_of(code).value_or(ScopeTable{});
        for (size_t i = 0; i < table.scopes.size(); ++i) {
          CHECK(table.scopes[i].method < side.methods.size());
          CHECK((table.scopes[i].caller < i || table.scopes[i].caller == kNone));
        }
        for (const ScopeRange& range : table.ranges) CHECK(range.scope < table.scopes.size());
      }
    });
  }
}

TEST_CASE("a later version, a foreign file and inlining past the limit are refused") {
  Encoder later = side_file(std::endian::native);
  later.patch(4, kSideVersion + 1);
  CHECK(contains(error_of([&] { parse_side_file(later.view(), "f"); }), "has format version 3"));
  CHECK(contains(error_of([] { parse_side_file(bytes_of(std::string(40, 'x')), "f"); }), "is not a jitprof side file"));
  for (const size_t depth : {kMaxInlineDepth, kMaxInlineDepth + 1}) {
    std::vector<Scope> chain(1);
    while (chain.size() < depth) chain.push_back({.caller = static_cast<uint32_t>(chain.size() - 1)});
    const Encoder file = side_file(std::endian::native, chain);
    const SideFile side = parse_side_file(file.view(), "f");
    CHECK(side.scopes_of(side.code.at(0)).has_value() == (depth == kMaxInlineDepth));
  }
}

template <typename Append>
std::string spelled(Append append, std::string_view class_name, std::string_view other) {
  PodVector<char> text;
  append(text, class_name, other);
  return {text.span().begin(), text.span().end()};
}

TEST_CASE("Java names have one spelling") {
  CHECK(spelled(append_frame_name, "java/util/HashMap$Node", "<init>") == "java.util.HashMap$Node.<init>");
  for (const char* hidden : {"a/B$$Lambda/1234", "a/B$$Lambda.0x7f12", "a/B$$Lambda+0x7f12"}) {
    CHECK(spelled(append_frame_name, hidden, "run") == "a.B$$Lambda.run");
    CHECK(spelled(append_source_path, hidden, "B.java") == "a/B.java");
  }
  // Modified UTF-8 spells a character beyond 16 bits as two surrogates; a Korean letter starts with the same byte.
  CHECK(spelled(append_frame_name, "A", "\xED\xA0\xB5\xED\xB4\xB8\xED\x95\x9C") == "A.\U0001D538\uD55C");
  CHECK(spelled(append_source_path, "A", "A.java") == "A.java");
  CHECK(spelled(append_source_path, "a/B", "").empty());
}

TEST_CASE("the code writer's rows start where its ranges start, and its two files agree") {
  CodeWriter writer(7, 1, 100);
  writer.add_method({"p/A", "a", "()V", "A.java"});
  writer.add_method({"q/B", "b", "()V", "B.java"});
  writer.add_code({.time = 2,
                   .address = 0x1000,
                   .code = bytes_of("sixteen bytes..."),
                   .details = {.method = 0},
                   .scopes = kScopes,
                   .ranges = kRanges});
  writer.add_code({.time = 3, .address = 0x2000, .code = bytes_of("stub"), .name = "call_stub"});
  const Dump dump = parse_dump(writer.dump().view(), "dump");
  const SideFile side = parse_side_file(writer.side().view(), "side");
  CHECK(side.header.dump_time == dump.header.time);
  CHECK(listed(dump.loads.at(0).name, dump.loads.at(1).name) == listed("p.A.a", "call_stub"));
  CHECK(listed(dump.loads[1].index, side.code.at(1).index) == listed(101, 101));

  std::string rows;
  for (const LineRow& row : dump.rows_of(dump.loads[0]))
    rows += fmt::format("{:x} {}:{} ", row.address, row.file, row.line);
  CHECK(rows == "1000 A.java:10 1004 B.java:20 1008 A.java:11 100c A.java:0 ");
  CHECK(side.methods.at(0).source == "p/A.java");
  CHECK(dump.rows_of(dump.loads[1]).empty());
}

TEST_CASE("a summary reads back, and a damaged one is refused") {
  const Scratch scratch;
  CHECK(!read_summary(scratch.path()));
  write_summary(
      scratch.path(),
      {.event_id = UINT64_MAX, .user_ns = 2, .system_ns = 3, .kernel_refused = true, .notes = {"a \"note\"", "\xFF"}});
  const Summary summary = read_summary(scratch.path()).value();
  CHECK(listed(summary.event_id, summary.user_ns, summary.system_ns, summary.kernel_refused) ==
        listed(UINT64_MAX, 2, 3, true));
  CHECK(summary.notes == std::vector<std::string>{"a \"note\"", "\uFFFD"});

  scratch.write("summary.json", "\xEF\xBB\xBF{\r\n\"version\": 1, \"user_ns\": 5}\r\n");
  CHECK(read_summary(scratch.path()).value().user_ns == 5);
  scratch.write("summary.json", "{\"version\": 2}");
  CHECK(contains(error_of([&] { read_summary(scratch.path()); }), "has format version 2"));
  scratch.write("summary.json", "{\"vers");
  CHECK(contains(error_of([&] { read_summary(scratch.path()); }), "is damaged"));
}

}  // namespace
}  // namespace jitprof::jitdump
