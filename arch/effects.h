#pragma once

#include "arch/decoder.h"
#include "arch/exit_path.h"

namespace jitprof::arch {

/// The operand's register, if it is a whole general one.
std::optional<Register> whole_register(const ZydisDecodedOperand& operand);

/// Appends what the instruction does to general registers and the stack. A call counts as having returned.
void append_effects(const Instruction& instruction, bool ignore_spills, std::vector<Effect>& effects);

/// Removes the effects that change neither the stack nor the final value of a `needed` register.
void drop_unneeded(std::vector<Effect>& effects, RegisterSet needed);

}  // namespace jitprof::arch
