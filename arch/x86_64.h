#pragma once

#include <array>
#include <cstdint>

namespace jitprof::arch {

/// General registers, in the order of their encoding. kScratch carries a value within one instruction.
enum Register : uint8_t {
  kRax,
  kRcx,
  kRdx,
  kRbx,
  kRsp,
  kRbp,
  kRsi,
  kRdi,
  kR8,
  kR9,
  kR10,
  kR11,
  kR12,
  kR13,
  kR14,
  kR15,
  kScratch,
  kRegisterCount,
};

using RegisterSet = uint32_t;

constexpr RegisterSet set_of(auto... registers) { return ((RegisterSet{1} << registers) | ...); }

/// Those that a C function gives back as it found them, apart from the stack pointer.
inline constexpr std::array kCalleeSaved = {kRbx, kRbp, kR12, kR13, kR14, kR15};
inline constexpr RegisterSet kKeptAcrossCalls = set_of(kRsp, kRbx, kRbp, kR12, kR13, kR14, kR15);

}  // namespace jitprof::arch
