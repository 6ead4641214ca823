#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace jitprof::arch {

struct Disassembled {
  uint64_t offset = 0;
  /// In Intel's syntax. A direct call or jump has no operand here, since a name serves better than its number.
  std::string text;
  /// Where a call or jump leads, if it is direct or goes through a constant that was just loaded.
  std::optional<uint64_t> target;
};

/// Whether disassemble() reads the code of this ELF machine.
bool can_disassemble(uint32_t elf_machine);

/// Covers every byte of `code`, which lay at `address`. No instruction spans one of `known_starts`, which are sorted
/// offsets: C1 leaves the tails of instructions behind the jumps that it patches over them.
std::vector<Disassembled> disassemble(Bytes code, uint64_t address, std::span<const uint64_t> known_starts);

}  // namespace jitprof::arch
