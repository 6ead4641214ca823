#include "arch/stretches.h"

#include "arch/decoder.h"

namespace jitprof::arch {
namespace {

/// The REX prefix that selects r8 to r15 as a base, and its bits for other things.
constexpr uint8_t kRexHighBase = 0x41;
constexpr uint8_t kOtherRexBits = 0x0E;

/// test [memory], eax
bool is_poll(Bytes code, uint32_t offset) {
  constexpr uint8_t kTest = 0x85;
  if (offset < code.size() && code[offset] == kRexHighBase) ++offset;
  if (size_t{offset} + 2 > code.size() || code[offset] != kTest) return false;
  const uint8_t mode_and_register = code[offset + 1] & 0b11'111'000;
  return mode_and_register == 0 || mode_and_register == 0b01'000'000;
}

bool follows(Bytes code, uint32_t offset, uint8_t opcode, uint32_t size) {
  return offset >= size && offset <= code.size() && code[offset - size] == opcode;
}

}  // namespace

std::optional<Stretch> stretch_at(Bytes code, uint32_t start, uint32_t limit) {
  if (start >= limit || limit > code.size()) return std::nullopt;
  Stretch stretch{.end = start, .next = start};
  Instruction instruction;
  while (stretch.end < limit && stretch.next == stretch.end) {
    if (!instruction.decode(code.subspan(stretch.end, limit - stretch.end), stretch.end)) return std::nullopt;
    const Flow flow = instruction.flow();
    stretch.next = stretch.end = instruction.end();
    stretch.has_safepoint |= flow == Flow::kCall || is_poll(code, stretch.end);
    if (flow == Flow::kNext || flow == Flow::kCall) continue;
    const uint64_t target = instruction.target().value_or(code.size());
    if (flow == Flow::kBranch && target >= stretch.end) continue;
    stretch.next = target < code.size() ? std::optional(target) : std::nullopt;
  }
  return stretch;
}

// HotSpot keeps the thread in r15, and the instructions that it uses on it have a one-byte opcode and a displacement.
bool uses_thread(Bytes code, uint32_t offset) {
  constexpr uint8_t kEscape = 0x0F;
  if (size_t{offset} + 3 > code.size() || (code[offset] & ~kOtherRexBits) != kRexHighBase) return false;
  const uint8_t mode_and_base = code[offset + 2] & 0b11'000'111;
  return code[offset + 1] != kEscape && (mode_and_base == 0b01'000'111 || mode_and_base == 0b10'000'111);
}

bool follows_jump(Bytes code, uint32_t offset) {
  constexpr uint8_t kReturn = 0xC3;
  constexpr uint8_t kShortJump = 0xEB;
  constexpr uint8_t kLongJump = 0xE9;
  return follows(code, offset, kReturn, 1) || follows(code, offset, kShortJump, 2) ||
         follows(code, offset, kLongJump, 5);
}

// C2 aligns the displacement of such a call, so that it can be patched while it runs.
bool is_safepoint(Bytes code, uint32_t offset) {
  constexpr uint8_t kDirectCall = 0xE8;
  return (offset % sizeof(uint32_t) == 0 && follows(code, offset, kDirectCall, 5)) || is_poll(code, offset);
}

}  // namespace jitprof::arch
