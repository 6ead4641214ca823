#include "arch/disassembly.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "arch/decoder.h"

namespace jitprof::arch {
namespace {

/// As HotSpot's listings and objdump spell them.
const char* name_of_jump(ZydisMnemonic mnemonic) {
  constexpr auto kUsual = std::to_array<std::pair<ZydisMnemonic, const char*>>({{ZYDIS_MNEMONIC_JZ, "je"},
                                                                                {ZYDIS_MNEMONIC_JNZ, "jne"},
                                                                                {ZYDIS_MNEMONIC_JNL, "jge"},
                                                                                {ZYDIS_MNEMONIC_JNLE, "jg"},
                                                                                {ZYDIS_MNEMONIC_JNB, "jae"},
                                                                                {ZYDIS_MNEMONIC_JNBE, "ja"}});
  const auto* usual = std::ranges::find(kUsual, mnemonic, [](const auto& entry) { return entry.first; });
  return usual == kUsual.end() ? ZydisMnemonicGetString(mnemonic) : usual->second;
}

std::string text_of(const Instruction& instruction) {
  static const ZydisFormatter formatter = [] {
    ZydisFormatter made;
    ZydisFormatterInit(&made, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&made, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&made, ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);
    ZydisFormatterSetProperty(&made, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO);
    for (const auto padding : {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING,
                               ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE}) {
      ZydisFormatterSetProperty(&made, padding, ZYDIS_PADDING_DISABLED);
    }
    return made;
  }();
  if (instruction.target()) return name_of_jump(instruction.info.mnemonic);
  std::array<char, 256> text{};
  ZydisFormatterFormatInstruction(&formatter, &instruction.info, instruction.operands.data(),
                                  instruction.info.operand_count_visible, text.data(), text.size(),
                                  ZYDIS_RUNTIME_ADDRESS_NONE, nullptr);
  return text.data();
}

struct Constant {
  ZydisRegister holder;
  uint64_t value;
};

std::optional<Constant> constant_loaded_by(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  if (instruction.info.mnemonic != ZYDIS_MNEMONIC_MOV || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
      operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    return std::nullopt;
  }
  return Constant{operands[0].reg.value, operands[1].imm.value.u};
}

/// HotSpot reaches far code with "mov r10, ADDRESS; call r10".
bool goes_through(const Instruction& instruction, ZydisRegister holder) {
  return (instruction.flow() == Flow::kCall || instruction.flow() == Flow::kJump) &&
         instruction.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && instruction.operands[0].reg.value == holder;
}

}  // namespace

bool can_disassemble(uint32_t elf_machine) { return elf_machine == EM_X86_64; }

std::vector<Disassembled> disassemble(Bytes code, uint64_t address, std::span<const uint64_t> known_starts) {
  std::vector<Disassembled> all;
  Instruction instruction;
  std::optional<Constant> constant;
  for (uint64_t offset = 0; offset < code.size();) {
    const auto next_start = std::ranges::upper_bound(known_starts, offset);
    const uint64_t end = next_start == known_starts.end() ? code.size() : std::min(*next_start, code.size());
    if (!instruction.decode(code.subspan(offset, end - offset), address + offset)) {
      all.push_back({offset, fmt::format(".byte {:#04x}", code[offset])});
      constant.reset();
      ++offset;
      continue;
    }
    const bool is_far = constant && goes_through(instruction, constant->holder);
    all.push_back({offset, text_of(instruction), is_far ? constant->value : instruction.target()});
    constant = constant_loaded_by(instruction);
    offset += instruction.info.length;
  }
  return all;
}

}  // namespace jitprof::arch
