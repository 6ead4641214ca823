#pragma once

#include <ucontext.h>

#include "channel/protocol.h"

namespace jitprof::agent {

inline channel::SampledRegisters registers_of(const ucontext_t& context) {
  channel::SampledRegisters registers{};
#ifdef __x86_64__
  constexpr std::array<int, 17> kOrder = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                                          REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  for (size_t i = 0; i < kOrder.size(); ++i) registers[i] = context.uc_mcontext.gregs[kOrder[i]];
#else
  registers[channel::kStackPointerIndex] = context.uc_mcontext.sp;
  registers[channel::kInstructionPointerIndex] = context.uc_mcontext.pc;
#endif
  return registers;
}

}  // namespace jitprof::agent
