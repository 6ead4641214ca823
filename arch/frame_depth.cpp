#include "arch/frame_depth.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "arch/decoder.h"

namespace jitprof::arch {
namespace {

constexpr size_t kMaxInstructions = 20'000;

struct Position {
  uint64_t address = 0;
  int64_t depth = 0;
  /// A loop that touches each page of a large frame ends at this depth, which it keeps in r11.
  int64_t probed_depth = 0;
  bool ends_probing = false;
};

bool is_register(const ZydisDecodedOperand& operand, ZydisRegister name) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) == name;
}

bool writes(const Instruction& at, ZydisRegister name) {
  return std::ranges::any_of(std::span(at.operands).first(at.info.operand_count), [&](const auto& operand) {
    return is_register(operand, name) && (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  });
}

/// The depth of the address that a `lea` computes.
std::optional<int64_t> depth_of(const ZydisDecodedOperand& source, int64_t depth) {
  if (source.mem.index != ZYDIS_REGISTER_NONE) return std::nullopt;
  if (source.mem.base == ZYDIS_REGISTER_RBP) return -source.mem.disp.value;
  return source.mem.base == ZYDIS_REGISTER_RSP ? std::optional(depth - source.mem.disp.value) : std::nullopt;
}

std::optional<int64_t> depth_after(const Instruction& at, int64_t depth) {
  if (at.flow() != Flow::kNext || !writes(at, ZYDIS_REGISTER_RSP)) return depth;
  const ZydisDecodedOperand& source = at.operands[1];
  const bool is_constant = source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  switch (at.info.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
      return depth + 8;
    case ZYDIS_MNEMONIC_POP:
      return depth - 8;
    case ZYDIS_MNEMONIC_SUB:
      return is_constant ? std::optional(depth + source.imm.value.s) : std::nullopt;
    case ZYDIS_MNEMONIC_ADD:
      return is_constant ? std::optional(depth - source.imm.value.s) : std::nullopt;
    case ZYDIS_MNEMONIC_LEA:
      return depth_of(source, depth);
    case ZYDIS_MNEMONIC_MOV:
      return is_register(source, ZYDIS_REGISTER_RBP) ? std::optional<int64_t>(0) : std::nullopt;
    default:
      return std::nullopt;
  }
}

/// Adds the positions that can follow. False if the stack pointer moves by an amount that the code does not tell.
bool follow(const Instruction& at, const Position& position, std::vector<Position>& open) {
  const Flow flow = at.flow();
  if (flow == Flow::kReturn || flow == Flow::kStop || writes(at, ZYDIS_REGISTER_RBP)) return true;
  const std::optional<int64_t> depth = depth_after(at, position.depth);
  if (!depth) return false;
  Position next{.address = at.end(), .depth = *depth, .probed_depth = position.probed_depth};
  if (writes(at, ZYDIS_REGISTER_R11)) {
    next.probed_depth = at.info.mnemonic == ZYDIS_MNEMONIC_LEA ? depth_of(at.operands[1], *depth).value_or(0) : 0;
  }
  next.ends_probing = at.info.mnemonic == ZYDIS_MNEMONIC_CMP && next.probed_depth != 0 &&
                      is_register(at.operands[0], ZYDIS_REGISTER_RSP) &&
                      is_register(at.operands[1], ZYDIS_REGISTER_R11);
  if (position.ends_probing && at.info.mnemonic == ZYDIS_MNEMONIC_JNZ) {
    next.depth = position.probed_depth;
  } else if (flow != Flow::kCall && at.target()) {
    open.push_back({.address = *at.target(), .depth = *depth});
  }
  if (flow != Flow::kJump) open.push_back(next);
  return true;
}

}  // namespace

std::optional<uint32_t> frame_depth_at(uint64_t pc, uint64_t start,
                                       const std::function<bool(uint64_t, std::span<uint8_t>)>& read) {
  std::unordered_map<uint64_t, int64_t> depths;
  std::vector<Position> open{{.address = start}};
  Instruction at;
  std::array<uint8_t, kMaxInstructionSize> code{};
  while (!open.empty()) {
    const Position position = open.back();
    open.pop_back();
    const auto [known, is_new] = depths.emplace(position.address, position.depth);
    if (known->second != position.depth || depths.size() > kMaxInstructions) return std::nullopt;
    if (!is_new || !read(position.address, code) || !at.decode(code, position.address)) continue;
    if (!follow(at, position, open)) return std::nullopt;
  }
  const auto found = depths.find(pc);
  return found != depths.end() && found->second >= 0 ? std::optional<uint32_t>(found->second) : std::nullopt;
}

}  // namespace jitprof::arch
