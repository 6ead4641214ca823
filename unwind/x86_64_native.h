#pragma once

// Native frames: the kernel's register layouts, and .eh_frame through libdw.

#include <elfutils/libdw.h>

#include <memory>

#include "perfdata/records.h"
#include "symbols/elf_file.h"
#include "unwind/machine_state.h"

namespace jitprof::unwind {

/// For perf_event_attr::sample_regs_user: ax to ip, and r8 to r15.
inline constexpr uint64_t kSampledRegisters = 0xFF01FF;

/// `mask` is the attr's sample_regs_user.
Registers registers_of_sample(const perfdata::Words& values, uint64_t mask);

/// How to get from one instruction's frame to its caller's.
struct NativeRule {
  enum class Kind : uint8_t { kPlain, kOutermost, kSignalReturn };

  Kind kind = Kind::kPlain;
  // The caller's stack pointer is base + offset or, in a frame that realigns the stack, [base + offset] + addend.
  arch::Register base = arch::kRsp;
  bool is_indirect = false;
  int8_t addend = 0;
  int32_t offset = 0;
  /// Where each of arch::kCalleeSaved lies, in words below the caller's stack pointer; 0 if it is unchanged.
  std::array<uint8_t, arch::kCalleeSaved.size()> saved{};
  /// The return address's register in the few functions that take it off the stack, such as vfork.
  arch::Register return_register = arch::kRegisterCount;

  /// False if the stack copy or the registers lack what is needed.
  bool apply(Registers& registers, const StackCopy& stack) const;
};

class CallFrameTable {
 public:
  explicit CallFrameTable(symbols::ElfFile file) : file_(std::move(file)) {}

  const symbols::ElfFile& file() const { return file_; }
  /// Nullopt if the file has no rule for the instruction, or one of a form that no compiler emits.
  std::optional<NativeRule> rule_at(uint64_t file_offset) const;

 private:
  symbols::ElfFile file_;
  /// Read when the file is first sampled; null if it has none.
  mutable std::optional<std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)>> table_;
};

}  // namespace jitprof::unwind
