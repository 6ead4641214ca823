// The processor is the judge: this process runs code one instruction at a time, and each state must unwind.

#include <doctest/doctest.h>
#include <fcntl.h>
#include <ucontext.h>

#include <csignal>
#include <list>
#include <random>

#include "base/file.h"
#include "base/text.h"
#include "recorder/process/library_copy.h"
#include "recorder/process/mapped_file.h"
#include "recorder/process/process_memory.h"
#include "tests/support/shell.h"
#include "unwind/walker.h"

// Functions with no unwind table. Each loses its frame pointer on the way, which its caller needs.
asm(R"(
  .intel_syntax noprefix
  .text
bare_pushing:
  push rbp
  push rbx
  sub rsp, 24
  mov ebp, 3
1:
  push rax
  pushfq
  call bare_leaf
  popfq
  pop rax
  dec ebp
  jnz 1b
  add rsp, 24
  pop rbx
  pop rbp
  ret
bare_leaf:
  ret
bare_storing:
  sub rsp, 40
  mov [rsp + 32], rbp
  xor ebp, ebp
  test ebp, ebp
  jz 1f
  ud2
1:
  call 2f
2:
  add rsp, 8
  mov rbp, [rsp + 32]
  add rsp, 40
  ret
bare_realigning:
  push rbp
  mov rbp, rsp
  and rsp, -64
  sub rsp, 128
  call bare_storing
  leave
  ret
bare_keeping_sp_on_stack:
  mov rax, rsp
  and rsp, -32
  sub rsp, 32
  mov [rsp + 8], rax
  call bare_pushing
  mov rsp, [rsp + 8]
  ret
  .att_syntax
)");
extern "C" void bare_pushing();
extern "C" void bare_storing();
extern "C" void bare_realigning();
extern "C" void bare_keeping_sp_on_stack();

namespace jitprof::test {
namespace {

using unwind::Ending;

constexpr size_t kCopySize = 32 << 10;
constexpr size_t kMaxCaptures = 600;
constexpr greg_t kTrapFlag = 0x100;

struct Capture {
  unwind::Registers registers;
  std::vector<uint8_t> stack = std::vector<uint8_t>(kCopySize);
};

/// What the signal handler shares with capture_each_step().
struct Stepping {
  std::vector<Capture> captures{kMaxCaptures};
  size_t count = 0;
  Descriptor memory = open_file("/proc/self/mem", O_RDONLY);
  volatile bool is_done = false;
  greg_t entry = 0;
  uint64_t return_address = 0;
};
Stepping* stepping;

void on_trap(int, siginfo_t*, void* context) {
  constexpr std::array kOrder = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                 REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  greg_t* values = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  values[REG_EFL] &= ~kTrapFlag;
  if (stepping->is_done || stepping->count == kMaxCaptures) return;
  values[REG_EFL] |= kTrapFlag;
  if (stepping->count == 0 && values[REG_RIP] != stepping->entry) return;
  Capture& capture = stepping->captures[stepping->count++];
  capture.registers = {.pc = static_cast<uint64_t>(values[REG_RIP]), .interrupted = true};
  for (size_t i = 0; i < kOrder.size(); ++i) capture.registers.set(static_cast<arch::Register>(i), values[kOrder[i]]);
  capture.stack.resize(pread(stepping->memory.get(), capture.stack.data(), kCopySize, values[REG_RSP]));
}

[[gnu::noinline]] void run_stepwise(void (*function)()) {
  stepping->return_address = reinterpret_cast<uint64_t>(__builtin_return_address(0));
  stepping->entry = reinterpret_cast<greg_t>(function);
  raise(SIGTRAP);
  function();
  stepping->is_done = true;
}

Stepping capture_each_step(void (*function)()) {
  Stepping result;
  stepping = &result;
  struct sigaction action{};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO;
  struct sigaction earlier{};
  sigaction(SIGTRAP, &action, &earlier);
  run_stepwise(function);
  sigaction(SIGTRAP, &earlier, nullptr);
  stepping = nullptr;
  result.captures.resize(result.count);
  return result;
}

/// Calls `visit(perfdata::Mmap)` for each executable mapping of a file.
void for_each_own_library(auto visit) {
  const std::string maps = read_file("/proc/self/maps").value();
  for (const std::string_view line : split(maps, "\n")) {
    const std::vector<std::string_view> columns = split(line, " ");
    if (columns.size() < 6 || columns[1] != "r-xp") continue;
    const auto number = [](std::string_view text, int base) { return std::stoull(std::string(text), nullptr, base); };
    const uint64_t start = number(columns[0], 16);
    visit(perfdata::Mmap{.address = start,
                         .size = number(split(columns[0], "-")[1], 16) - start,
                         .file_offset = number(columns[2], 16),
                         .inode = number(columns[4], 10),
                         .path = line.substr(columns[5].data() - line.data())});
  }
}

class OwnProcess final : unwind::FrameNamer {
 public:
  OwnProcess() {
    code_.set_memory(&memory);
    for_each_own_library([&](const perfdata::Mmap& mapping) {
      const std::string path(mapping.path);
      map(mapping, (path == "[vdso]" ? symbols::ElfFile::open_vdso() : symbols::ElfFile::open(path)).value());
    });
  }

  void map(const perfdata::Mmap& mapping, symbols::ElfFile file) {
    code_.map_file(mapping.address, mapping.size, mapping.file_offset, &tables_.emplace_back(std::move(file)));
  }

  Ending walk(const Capture& capture) {
    chain.clear();
    return unwind::Walker().walk(code_, *this, capture.registers, {capture.registers.sp(), capture.stack}, chain);
  }

  /// Returns how many frames the longest stack had beyond the shortest.
  size_t check_each_step(void (*function)()) {
    function();  // The loader binds what it calls.
    const Stepping steps = capture_each_step(function);
    REQUIRE(steps.count > 5);
    std::vector<size_t> depths;
    for (const Capture& capture : steps.captures) {
      CAPTURE(depths.size());
      REQUIRE(walk(capture) == Ending::kWhole);
      REQUIRE(chain.front() == capture.registers.pc);
      REQUIRE(std::ranges::count(chain, steps.return_address) == 1);
      depths.push_back(chain.size());
      // No instruction makes or leaves more than one frame.
      if (depths.size() > 1) REQUIRE(depths.back() + 1 - depths.end()[-2] <= 2);
    }
    return std::ranges::max(depths) - std::ranges::min(depths);
  }

  recorder::ProcessMemory memory{static_cast<uint32_t>(getpid())};
  std::vector<uint64_t> chain;

 private:
  uint64_t interpreted(const unwind::InterpretedFrame&) override { return 0; }
  uint64_t marker(std::string_view) override { return 0; }

  std::list<unwind::CallFrameTable> tables_;
  unwind::CodeMap code_;
};

void sort_with_callback() {
  std::array numbers = {3, 1, 2};
  qsort(numbers.data(), numbers.size(), sizeof(int), [](const void* left, const void* right) {
    return *static_cast<const int*>(left) - *static_cast<const int*>(right);
  });
}

TEST_CASE("code without unwind tables is left from each of its instructions") {
  OwnProcess process;
  CHECK(process.check_each_step(bare_pushing) == 2);
  CHECK(process.check_each_step(bare_storing) == 1);
  CHECK(process.check_each_step(bare_realigning) == 2);
  CHECK(process.check_each_step(bare_keeping_sp_on_stack) == 3);
}

TEST_CASE("so are libraries, the PLT and the vDSO") {
  OwnProcess process;
  CHECK(process.check_each_step(sort_with_callback) >= 3);
  CHECK(process.check_each_step([] { static_cast<void>(time(nullptr)); }) >= 2);
}

TEST_CASE("a library rebuilt from memory unwinds, and names what it exports") {
  OwnProcess process;
  const Scratch scratch;
  for_each_own_library([&](const perfdata::Mmap& mapping) {
    if (!base_name(mapping.path).starts_with("libc.so")) return;
    const std::string path = scratch.write("copy", text_of(recorder::copy_library(process.memory, mapping)));
    symbols::ElfFile copy = symbols::ElfFile::open(path).value();
    const symbols::ElfFile original = symbols::ElfFile::open(std::string(mapping.path)).value();
    CHECK(std::ranges::equal(copy.build_id(), original.build_id()));
    CHECK(copy.exported_symbol("qsort").value() == original.exported_symbol("qsort").value());
    process.map(mapping, std::move(copy));
  });
  CHECK(contains(scratch.output_of("ls"), "copy"));
  CHECK(process.check_each_step(sort_with_callback) >= 3);
}

TEST_CASE("a library that is emptied while its table is open does no harm") {
  const Scratch scratch;
  scratch.output_of("cp $AGENT library");
  const std::string path = scratch.path("library");
  const uint64_t inode = std::stoull(scratch.output_of("stat -c %i library"));
  const unwind::CallFrameTable table(recorder::open_mapped_file({.inode = inode, .path = path}).value().file);
  const uint64_t entry = table.file().exported_symbol("Agent_OnLoad").value();
  REQUIRE(table.rule_at(entry).has_value());
  scratch.output_of(": > library");
  CHECK(table.rule_at(entry + 1).has_value());
}

TEST_CASE("a short copy is told from garbage, which ends every walk") {
  OwnProcess process;
  const Stepping steps = capture_each_step(bare_keeping_sp_on_stack);
  Capture cut = steps.captures.back();
  cut.stack.resize(64);
  CHECK(process.walk(cut) == Ending::kCopyEnded);

  std::mt19937_64 random(2);
  int broken = 0;
  for (int round = 0; round < 2000; ++round) {
    Capture capture = steps.captures[random() % steps.count];
    const uint64_t pc = capture.registers.pc;
    const uint64_t sp = capture.registers.sp();
    const auto noise = [&] {
      return std::array<uint64_t, 3>{random(), pc + random() % 4096, sp + 8 * (random() % 64)}[random() % 3];
    };
    if (round % 2 == 0) capture.registers.pc = noise();
    capture.registers.set(static_cast<arch::Register>(random() % 16), noise());
    for (int word = 0; word < 20; ++word) {
      const uint64_t value = noise();
      std::memcpy(&capture.stack[8 * (random() % 64)], &value, sizeof(value));
    }
    broken += process.walk(capture) != Ending::kWhole ? 1 : 0;
    REQUIRE(process.chain.size() <= unwind::Walker::kMaxFrames);
  }
  CHECK(broken > 500);
}

}  // namespace
}  // namespace jitprof::test
