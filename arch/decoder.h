#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>

#include "base/bytes.h"

namespace jitprof::arch {

inline constexpr size_t kMaxInstructionSize = ZYDIS_MAX_INSTRUCTION_LENGTH;

/// Where control goes after an instruction.
enum class Flow : uint8_t { kNext, kCall, kBranch, kJump, kReturn, kStop };

/// One x86-64 instruction.
struct Instruction {
  uint64_t address;
  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

  /// False if the bytes are no instruction.
  bool decode(Bytes code, uint64_t code_address);

  uint64_t end() const { return address + info.length; }
  Flow flow() const;
  /// Of a direct call, branch or jump.
  std::optional<uint64_t> target() const;
};

inline constexpr size_t kLongestCall = 8;

/// Whether these bytes end in a call, so that the address after them can be a return address.
bool ends_in_call(const std::array<uint8_t, kLongestCall>& code);

}  // namespace jitprof::arch
