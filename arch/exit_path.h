#pragma once

// Code with no unwind tables still knows how to leave itself. An exit path is one way from an instruction to the
// code's exit, cut down to what it does to the stack. Replayed on a sample, it gives the state at that exit, whether
// the sample fell in a prologue, an epilogue or between two pushes.

#include <functional>
#include <vector>

#include "arch/x86_64.h"
#include "base/bytes.h"

namespace jitprof::arch {

struct Effect {
  enum class Kind : uint8_t {
    kMove,    ///< target = source + value
    kLoad,    ///< target = [source + value]
    kStore,   ///< [target + value] = source
    kMask,    ///< target &= value
    kAdd,     ///< target += source * value
    kForget,  ///< the registers in the set `value` become unknown
  };

  Kind kind;
  Register target = kScratch;
  Register source = kScratch;
  int32_t value = 0;
};

/// Better ones first.
enum class Exit : uint8_t {
  kGoal,  ///< an instruction that the search was told to stop at
  kReturn,
  kRegisterJump,
  kMemoryJump,
  kJumpOut,  ///< a direct jump that leaves the code
  kNone,
};

struct ExitPath {
  std::vector<Effect> effects;
  Exit exit = Exit::kNone;
  Register jump_register = kScratch;
  /// Those that got their last value from the stack, in a pop.
  RegisterSet popped = 0;
  RegisterSet written = 0;

  bool writes(Register name) const { return (written & set_of(name)) != 0; }
  bool pops(Register name) const { return (popped & set_of(name)) != 0; }
};

struct ExitSearch {
  uint64_t start = 0;
  uint64_t end = 0;
  /// Fills the buffer with the code at an address.
  std::function<bool(uint64_t, std::span<uint8_t>)> read;
  /// Asked at each call, with its return address, and at each indirect jump.
  std::function<bool(uint64_t address, bool is_call)> is_goal;
  /// An earlier result for this address, or null. It spares decoding a long stub again for each of its instructions.
  std::function<const ExitPath*(uint64_t)> known_path;
  /// The search ends at the first exit that is at least this good.
  Exit good_enough = Exit::kReturn;
  /// In compiled Java code, nothing but the saved frame pointer is both stored and needed for leaving.
  bool ignores_spills = false;
};

ExitPath find_exit_path(const ExitSearch& search, uint64_t from);

}  // namespace jitprof::arch
