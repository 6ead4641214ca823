// HotSpot's frames in a fake VM, in the states that a live one is in too briefly to be sure of a sample.

#include <doctest/doctest.h>

#include <sstream>

#include "tests/hotspot/fake_vm.h"
#include "unwind/walker.h"

template <>
struct doctest::StringMaker<std::vector<uint64_t>> {
  static String convert(const std::vector<uint64_t>& words) {
    std::ostringstream text;
    for (const uint64_t word : words) text << std::hex << word << ' ';
    return text.str().c_str();
  }
};

namespace jitprof::test {
namespace {

using namespace arch;  // NOLINT(google-build-using-namespace): register names
using Words = std::vector<uint64_t>;

constexpr uint64_t kSp = 0x5000'0000;
constexpr uint64_t kMarker = 0xAAAA;
constexpr uint64_t kJunk = 0xDEAD;

// Its frame has 32 bytes.
const Code kCompiledCode = {
    0x55,                          //  0 push rbp
    0x48, 0x83, 0xEC, 0x10,        //  1 sub rsp, 16
    0xE8, 0,    0,    0,    0x10,  //  5 call
    0x48, 0x83, 0xC4, 0x10,        // 10 add rsp, 16
    0x5D,                          // 14 pop rbp
    0xC3,                          // 15 ret
    0xE9, 0,    0,    0,    0x10,  // 16 jmp: a call's stub
    0xE9, 0,    0,    0,    0x10,  // 21 jmp: the exception handler
    0xE8, 0,    0,    0,    0,     // 26 call 31: the deoptimization handler
    0x48, 0x83, 0x2C, 0x24, 0x05,  // 31 sub [rsp], 5
    0xE9, 0,    0,    0,    0x10,  // 36 jmp
};
const FakeVm::Nmethod kCompiled = {
    .frame_size = 32, .described = {10}, .stubs_offset = 16, .exception_offset = 21, .deopt_offset = 26};

const Code kInterpreterCode = {
    0x58,                    //  0 pop rax: a method's entry
    0x6A, 0x00,              //  1 push 0, a local
    0x50,                    //  3 push rax
    0x55,                    //  4 push rbp
    0x48, 0x89, 0xE5,        //  5 mov rbp, rsp
    0x41, 0x55,              //  8 push r13
    0x6A, 0x00,              // 10 push 0
    0x53,                    // 12 push rbx
    0xFF, 0xD1,              // 13 call rcx
    0x4D, 0x8B, 0x17,        // 15 mov r10, [r15]
    0x41, 0xFF, 0xE2,        // 18 jmp r10, within the interpreter
    0x48, 0x8B, 0x5D, 0xF8,  // 21 mov rbx, [rbp - 8]: a return
    0xC9,                    // 25 leave
    0x41, 0x5D,              // 26 pop r13
    0x48, 0x89, 0xDC,        // 28 mov rsp, rbx
    0x41, 0xFF, 0xE5,        // 31 jmp r13
    0x58,                    // 34 pop rax: an exception goes to the caller
    0xFF, 0xE3,              // 35 jmp rbx
    0x48, 0x83, 0xE4, 0xF0,  // 37 and rsp, -16: OSR
    0x51,                    // 41 push rcx
    0xFF, 0x63, 0x40,        // 42 jmp [rbx + 64]
};

/// Its stacks end in a compiled frame with no caller, so every walk ends unfinished, after `root`.
class Fixture : unwind::FrameNamer {
 protected:
  /// `stack` goes up to the return address into the root.
  Words walk(uint64_t pc, Words stack, std::initializer_list<std::pair<Register, uint64_t>> values = {}) {
    stack.resize(stack.size() + 8);
    unwind::Registers registers{.pc = pc, .interrupted = true};
    for (uint8_t name = kRax; name <= kR15; ++name) registers.set(static_cast<Register>(name), kJunk);
    registers.set(kRsp, kSp);
    for (const auto& [name, value] : values) registers.set(name, value);
    code.set_memory(&vm);
    code.set_jvm(&jvm);
    code.begin_batch(false);
    Words chain;
    const Bytes bytes(reinterpret_cast<const uint8_t*>(stack.data()), 8 * stack.size());
    ending = unwind::Walker().walk(code, *this, registers, {kSp, bytes}, chain);
    return chain;
  }

  FakeVm vm{21};
  uint64_t root = vm.add_nmethod(kCompiledCode, kCompiled) + 10;
  uint64_t interpreter = vm.add_interpreter("native method entry point (kind = native)", kInterpreterCode);
  uint64_t compiled = vm.add_nmethod(kCompiledCode, kCompiled);
  uint64_t method = vm.add_method("jdk/internal/vm/Continuation", "run").address;
  hotspot::Jvm jvm = vm.jvm();
  unwind::CodeMap code;
  unwind::Ending ending{};

 private:
  uint64_t interpreted(const unwind::InterpretedFrame& frame) override { return frame.method; }
  uint64_t marker(std::string_view) override { return kMarker; }
};

// Unused slots hold return addresses, as they do on a real stack.
TEST_CASE_FIXTURE(Fixture, "a compiled frame is left from each instruction") {
  const uint64_t stale = compiled + 10;
  for (const uint64_t offset : {0, 15}) CHECK(walk(compiled + offset, {root}) == Words{compiled + offset, root});
  for (const uint64_t offset : {1, 14}) CHECK(walk(compiled + offset, {stale, root}) == Words{compiled + offset, root});
  for (const uint64_t offset : {5, 10, 21}) {
    CHECK(walk(compiled + offset, {stale, stale, stale, root}) == Words{compiled + offset, root});
  }
  CHECK(walk(compiled + 16, {compiled + 10, stale, stale, stale, root}).back() == root);
  CHECK(walk(compiled, {root + 1}) == Words{compiled});
}

TEST_CASE_FIXTURE(Fixture, "a deoptimized frame has its original place, as a caller and in its handler") {
  const uint64_t call = compiled + 10;
  CHECK(walk(compiled, {compiled + 26, call, kJunk, kJunk, root}) == Words{compiled, call, root});
  CHECK(walk(compiled + 26, {call, kJunk, kJunk, root}) == Words{call - 1, root});
  CHECK(walk(compiled + 31, {compiled + 31, call, kJunk, kJunk, root}) == Words{call - 1, root});
  CHECK(walk(compiled + 36, {compiled + 26, call, kJunk, kJunk, root}) == Words{call - 1, root});
}

TEST_CASE_FIXTURE(Fixture, "frames that deoptimization has not yet filled are not shown") {
  const uint64_t blob = vm.add_stub("DeoptimizationBlob", {0x55, 0xFF, 0xD1, 0x5D, 0xC3}, 16);  // push; call; pop; ret
  const Words stack = {interpreter + 15, 0, 0, 0, 0, 0, method, 0, kSp + 88, 0, root};
  CHECK(walk(blob, stack, {{kRbp, kSp + 72}}) == Words{blob});
  CHECK(ending == unwind::Ending::kDeoptimizing);
  CHECK(walk(blob + 4, stack, {{kRbp, kSp + 72}}) == Words{blob + 4, method, root});
}

TEST_CASE_FIXTURE(Fixture, "an interpreter frame is named from each instruction that builds it") {
  const Words expected = {method, root};
  const auto at = [&](uint64_t offset, const Words& stack, uint64_t caller_sp, uint64_t frame_pointer = kJunk) {
    return walk(interpreter + offset, stack,
                {{kRax, root}, {kRbx, method}, {kR13, kSp + caller_sp}, {kRbp, frame_pointer}});
  };
  CHECK(at(0, {root}, 8) == expected);
  CHECK(at(1, {}, 0) == expected);
  CHECK(at(3, {0}, 8) == expected);
  CHECK(at(4, {root, 0}, 16) == expected);
  CHECK(at(5, {kJunk, root, 0}, 24) == expected);
  CHECK(at(8, {kJunk, root, 0}, 24, kSp) == expected);
  CHECK(at(10, {kSp + 32, kJunk, root, 0}, 32, kSp + 8) == expected);
  CHECK(at(12, {0, kSp + 40, kJunk, root, 0}, 40, kSp + 16) == expected);
  for (const uint64_t offset : {13, 15, 18, 21, 25}) {
    CHECK(at(offset, {method, 0, kSp + 48, kJunk, root, 0}, 0, kSp + 24) == expected);
  }
}

TEST_CASE_FIXTURE(Fixture, "once it is left, the frame pointer does not lead past a compiled caller") {
  // A first frame is given as an address within its call. Above the root lies an older interpreter frame, to which the
  // frame pointer points again.
  const auto at = [&](uint64_t offset, Words stack, std::pair<Register, uint64_t> value) {
    const uint64_t caller_sp = kSp + 8 * stack.size();
    stack.insert(stack.end(), {0, 0, 0, 0, method, 0, caller_sp + 72, 0, 0});
    return walk(interpreter + offset, stack, {value, {kRbx, caller_sp}, {kRbp, caller_sp + 56}});
  };
  CHECK(at(26, {root, 0}, {kRax, 0}) == Words{root - 1});
  CHECK(at(28, {0}, {kR13, root}) == Words{root - 1});
  CHECK(at(31, {}, {kR13, root}) == Words{root - 1});
  CHECK(at(34, {kJunk}, {kRdx, root}) == Words{root - 1});
  CHECK(at(35, {}, {kRdx, root}) == Words{root - 1});
  CHECK(at(37, {}, {kRcx, root}) == Words{root - 1});
  CHECK(at(42, {root}, {kRax, 0}) == Words{root - 1});
}

TEST_CASE_FIXTURE(Fixture, "a stub that hands its frame on is left by its size") {
  const uint64_t stub = vm.add_stub("throw", {0x55, 0x48, 0x89, 0xE5, 0x50, 0x50, 0xE9, 0, 0, 0, 0x10}, 32);
  CHECK(walk(stub, {root}) == Words{stub, root});
  CHECK(walk(stub + 6, {compiled + 10, kJunk, kJunk, root}, {{kRbp, kSp + 16}}) == Words{stub + 6, root});
}

TEST_CASE_FIXTURE(Fixture, "a stub that resolves a call does not take an argument for a throwing pc") {
  const uint64_t stub = vm.add_stub("resolve", {0x5A, 0xFF, 0xE0}, 16);  // pop rdx; jmp rax
  CHECK(walk(stub, {compiled + 10, root}) == Words{stub, root});
}

TEST_CASE_FIXTURE(Fixture, "a return barrier leads to the carrier") {
  const uint64_t barrier = vm.add_stub("barrier", {0x49, 0x8B, 0x27, 0xC3});  // mov rsp, [r15]; ret
  const Words stack = {barrier, root, 0, kSp + 64, interpreter + kInterpreterCode.size(), method, 0, kSp + 80, 0, root};
  CHECK(walk(compiled, stack) == Words{compiled, kMarker, method, root});
}

TEST_CASE_FIXTURE(Fixture, "new code at an old address gets its own frame size") {
  CHECK(walk(compiled + 5, {0, 0, 0, root}) == Words{compiled + 5, root});
  vm.free_latest_code();
  REQUIRE(vm.add_nmethod(kCompiledCode, {.frame_size = 48, .described = {10}}) == compiled);
  CHECK(walk(compiled + 5, {0, 0, 0, compiled + 10, 0, root}) == Words{compiled + 5, root});
}

TEST_CASE_FIXTURE(Fixture, "garbage in registers, stack and VM ends every walk") {
  const uint64_t last = vm.add_stub("UncommonTrapBlob", kInterpreterCode, 16);
  const std::array places = {root - 10,
                             interpreter,
                             compiled,
                             last,
                             vm.add_stub("I2C/C2I", kInterpreterCode),
                             vm.add_stub("barrier", {0x49, 0x8B, 0x27, 0xC3})};
  const FakeVm intact = vm;
  std::mt19937_64 random(3);
  const auto place = [&] { return places[random() % places.size()] + random() % 45; };
  const auto noise = [&] {
    return std::array<uint64_t, 6>{
        random(), place(), root, interpreter + 15, method, kSp + 8 * (random() % 48)}[random() % 6];
  };
  size_t frames = 0;
  for (int round = 0; round < 10'000; ++round) {
    if (round % 20 == 0) {
      vm = intact;
      jvm = vm.jvm();
      code.forget_all();
    }
    vm.corrupt(random, 1);
    Words stack(40);
    std::ranges::generate(stack, noise);
    const Words chain = walk(place(), stack, {{kRbp, noise()}, {kRbx, noise()}, {kR13, noise()}, {kRdx, noise()}});
    REQUIRE(ending != unwind::Ending::kWhole);
    REQUIRE(chain.size() <= unwind::Walker::kMaxFrames);
    frames += chain.size();
  }
  CHECK(frames > 5000);
}

}  // namespace
}  // namespace jitprof::test
