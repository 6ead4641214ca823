#pragma once

#include <vector>

#include "arch/exit_path.h"
#include "unwind/machine_state.h"

namespace jitprof::unwind {

/// Runs an exit path on a frame's registers. Its stores go to a list of its own, not into the copy.
class Replay {
 public:
  void run(const arch::ExitPath& path, const Registers& start, const StackCopy& stack);

  const Registers& registers() const { return registers_; }
  std::optional<uint64_t> word(uint64_t address) const;

 private:
  struct Store {
    uint64_t address;
    std::optional<uint64_t> value;
  };

  std::optional<uint64_t> value_of(arch::Register name) const;
  void apply(const arch::Effect& effect);

  const StackCopy* stack_ = nullptr;
  Registers registers_;
  std::vector<Store> stores_;
};

}  // namespace jitprof::unwind
