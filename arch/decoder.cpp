#include "arch/decoder.h"

namespace jitprof::arch {

bool Instruction::decode(Bytes code, uint64_t code_address) {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  address = code_address;
  ZydisDecoderContext context;
  return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, code.data(), code.size(), &info)) &&
         ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &info, operands.data(), info.operand_count));
}

Flow Instruction::flow() const {
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
      return Flow::kCall;
    case ZYDIS_MNEMONIC_JMP:
      return Flow::kJump;
    case ZYDIS_MNEMONIC_RET:
      return Flow::kReturn;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
      return Flow::kStop;
    default:
      return info.meta.category == ZYDIS_CATEGORY_COND_BR ? Flow::kBranch : Flow::kNext;
  }
}

std::optional<uint64_t> Instruction::target() const {
  if (info.operand_count == 0 || operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE || !operands[0].imm.is_relative) {
    return std::nullopt;
  }
  return end() + operands[0].imm.value.s;
}

bool ends_in_call(const std::array<uint8_t, kLongestCall>& code) {
  constexpr uint8_t kDirectCall = 0xE8;
  constexpr uint8_t kIndirectGroup = 0xFF;
  Instruction instruction;
  for (size_t size = 2; size <= code.size(); ++size) {
    const Bytes last = Bytes(code).last(size);
    if (last[0] != kDirectCall && last[0] != kIndirectGroup) continue;
    if (instruction.decode(last, 0) && instruction.info.length == size && instruction.flow() == Flow::kCall)
      return true;
  }
  return false;
}

}  // namespace jitprof::arch
