#include "symbols/scope_repair.h"

#include <doctest/doctest.h>

#include <random>

#include "tests/support/jdks.h"
#include "tests/support/stacks.h"

namespace jitprof::symbols {
namespace {

using jitdump::kNone;
using Machine = std::vector<uint8_t>;

const Machine kWork = {0x48, 0x31, 0xC8};              // xor rax, rcx
const Machine kCall = {0xE8, 0, 0, 0, 0};              // call
const Machine kPoll = {0x41, 0x85, 0x02};              // test [r10], eax
const Machine kThreadLoad = {0x4D, 0x8B, 0x57, 0x30};  // mov r10, [r15+0x30]
const Machine kReturn = {0xC3};

/// Positions in a method that inlines two others, of which the first inlines a helper.
enum Position : uint8_t { kEntry, kBoxing, kCallsFirst, kCallsSecond, kFirst, kCallsHelper, kHelper, kSecond };

class Code {
 public:
  /// Adds a range, and returns its start.
  uint32_t add(uint32_t scope, const Machine& instructions = kWork) {
    const uint32_t start = bytes.size();
    bytes.insert(bytes.end(), instructions.begin(), instructions.end());
    table.ranges.push_back({static_cast<uint32_t>(bytes.size()), scope});
    return start;
  }

  Machine branch_to(uint32_t target) const { return {0x7C, static_cast<uint8_t>(target - bytes.size() - 2)}; }
  Machine jump_to(uint32_t target) const { return {0xEB, branch_to(target)[1]}; }

  /// Lets kBoxing take turns with other scopes, as a leaked one does.
  void leak() {
    for (const Position other : {kEntry, kCallsFirst, kCallsSecond, kFirst, kCallsHelper, kHelper, kSecond, kEntry}) {
      add(kBoxing);
      add(other);
    }
  }

  ScopeRepair repair() {
    load_.code = bytes;
    return {{.load = &load_, .details = &details}, table};
  }

  Machine bytes;
  jitdump::DescribedCode details;
  jitdump::ScopeTable table = {.scopes = {{.bci = -1},
                                          {.bci = 5},
                                          {.bci = 10},
                                          {.bci = 20},
                                          {.caller = kCallsFirst, .method = 1},
                                          {.caller = kCallsFirst, .method = 1, .bci = 7},
                                          {.caller = kCallsHelper, .method = 2},
                                          {.caller = kCallsSecond, .method = 3}}};

 private:
  jitdump::LoadedCode load_;
};

TEST_CASE("repair: a leaked scope in a loop gives way to the loop's, whatever follows the loop") {
  Code code;
  code.add(kFirst);
  const uint32_t top = code.add(kBoxing);
  code.add(kSecond, code.branch_to(top));
  CHECK(code.repair().scope_at(top) == kBoxing);
  code.leak();
  CHECK(code.repair().scope_at(top) == kFirst);
}

TEST_CASE("repair: only the frames that both neighbours have are given, and sound scopes stay") {
  Code code;
  code.leak();
  const uint32_t helper = code.add(kHelper);
  const uint32_t in_helper = code.add(kBoxing);
  code.add(kHelper);
  const uint32_t leaving_helper = code.add(kBoxing);
  code.add(kFirst);
  const uint32_t between_calls = code.add(kBoxing);
  code.add(kSecond);
  const uint32_t epilogue = code.add(kBoxing, kReturn);
  ScopeRepair repair = code.repair();
  CHECK(repair.scope_at(helper) == kHelper);
  CHECK(repair.scope_at(in_helper) == kHelper);
  CHECK(repair.scope_at(leaving_helper) == kFirst);
  CHECK(repair.scope_at(between_calls) == kCallsSecond);
  CHECK(repair.scope_at(epilogue) == kCallsSecond);
}

TEST_CASE("repair: calls and safepoints keep their scopes") {
  Code code;
  code.leak();
  code.add(kFirst);
  const uint32_t call = code.add(kBoxing, kCall);
  code.add(kFirst);
  const uint32_t before_poll = code.add(kBoxing);
  code.add(kFirst, kPoll);
  CHECK(code.repair().scope_at(call) == kBoxing);
  CHECK(code.repair().scope_at(before_poll) == kBoxing);
}

TEST_CASE("repair: the thread's node and the next block lend no scope") {
  Code code;
  const uint32_t top = code.add(kFirst);
  const uint32_t before_thread = code.add(kSecond);
  code.add(kFirst, kThreadLoad);
  const uint32_t like_a_jump = code.add(kSecond, {0x83, 0xEB, 0x01});  // sub ebx, 1
  code.add(kFirst);
  const uint32_t jump = code.add(kSecond, code.jump_to(top));
  ScopeRepair repair = code.repair();
  CHECK(repair.scope_at(before_thread) == kFirst);
  CHECK(repair.scope_at(like_a_jump) == kSecond);
  CHECK(repair.scope_at(jump) == kFirst);
}

TEST_CASE("repair: in a large method with a wrong entry, only safepoints are believed") {
  Code code;
  for (int range = 0; range < 300; ++range) code.add(range % 2 == 0 ? kHelper : kSecond);
  code.add(kFirst);
  code.add(kHelper, kPoll);
  const uint32_t between_polls = code.add(kSecond);
  code.add(kFirst);
  code.add(kHelper, kPoll);
  CHECK(code.repair().scope_at(between_polls) == kFirst);
  CHECK(code.repair().scope_at(0) == kCallsFirst);

  code.details.flags = jitdump::kOnStackReplacement;
  CHECK(code.repair().scope_at(between_polls) == kSecond);
  code.details.flags = 0;
  code.table.ranges[0].scope = kEntry;
  CHECK(code.repair().scope_at(between_polls) == kSecond);
}

TEST_CASE("repair: any bytes and ranges give valid scopes, the same one by one as in a table") {
  std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto byte = [&] { return static_cast<uint8_t>(random()); };
  int changed = 0;
  for (int round = 0; round < 200; ++round) {
    Code code;
    for (unsigned left = random() % 300; left > 0; --left) {
      const std::array<Machine, 9> choices = {
          kWork, kCall, kPoll, kThreadLoad, kReturn, {}, {0x7C, byte()}, {0xEB, byte()}, {byte(), byte(), byte()}};
      code.add(round % 2 == 0 && byte() < 128 ? unsigned{kBoxing} : byte() % 8, choices[byte() % choices.size()]);
    }
    const uint32_t size = code.bytes.size();
    if (round % 5 == 0) code.bytes.resize(size / 2);
    ScopeRepair repair = code.repair();
    const jitdump::ScopeTable table = repair.table();
    REQUIRE(std::ranges::is_sorted(table.ranges, {}, &jitdump::ScopeRange::end));
    for (uint32_t offset = 0; offset < size; ++offset) {
      REQUIRE(repair.scope_at(offset) < table.scopes.size());
      REQUIRE(repair.scope_at(offset) == table.scope_at(offset));
      changed += table.scope_at(offset) != code.table.scope_at(offset) ? 1 : 0;
    }
    CHECK(repair.scope_at(size) == kNone);
  }
  CHECK(changed > 0);
}

TEST_CASE("repair: an inlined loop has its time on every JDK, in images too") {
  for (const test::Jdk& jdk : test::jdks()) {
    CAPTURE(jdk.version);
    const test::Scratch scratch;
    scratch.output_of("jitprof record -e cpu-clock:u -- " + jdk.java() + "-Xbatch BoxedLoop");
    const test::Stacks stacks = test::exported_stacks(scratch);
    CHECK(test::samples_in(stacks, "BoxedLoop.churn") > test::samples_in(stacks, "BoxedLoop.") * 8 / 10);

    const auto rows_of = [&](const std::string& options) {
      return scratch.output_of("jitprof report --stdio --no-children " + options + " | grep -v '^#'");
    };
    CHECK(rows_of("--sort compiled") == rows_of("--sort compiled --no-repair"));
    CHECK_FALSE(test::contains(scratch.output_of("jitprof report --no-repair"), "Repaired:"));
    if (scratch.output_of("jitprof export --no-repair") != scratch.output_of("jitprof export")) {
      CHECK(test::contains(scratch.output_of("jitprof report"), "Repaired:"));
    }

    scratch.output_of("jitprof inject -j -o jitted && find . -name 'jit-*' -delete");
    const std::string lines = rows_of("-i jitted --sort srcline --dsos '[JIT]'");
    CHECK(test::contains(lines.substr(0, lines.find('\n')), "BoxedLoop.java:9"));
  }
}

}  // namespace
}  // namespace jitprof::symbols
