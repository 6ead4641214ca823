#include "unwind/x86_64_native.h"

#include <dwarf.h>
#include <gelf.h>

namespace jitprof::unwind {
namespace {

using namespace arch;  // NOLINT(google-build-using-namespace): register names
using Expression = std::span<const Dwarf_Op>;

constexpr Register kNoRegister = kRegisterCount;
constexpr std::array kDwarfOrder = {kRax, kRdx, kRcx, kRbx, kRsi, kRdi, kRbp, kRsp,
                                    kR8,  kR9,  kR10, kR11, kR12, kR13, kR14, kR15};
constexpr int kDwarfPc = 16;
/// <asm/perf_regs.h>, with the flags and segment registers between ip and r8.
constexpr size_t kSampledPc = 8;
constexpr std::array kSampleOrder = {kRax,        kRbx,        kRcx,        kRdx,        kRsi,        kRdi,
                                     kRbp,        kRsp,        kNoRegister, kNoRegister, kNoRegister, kNoRegister,
                                     kNoRegister, kNoRegister, kNoRegister, kNoRegister, kR8,         kR9,
                                     kR10,        kR11,        kR12,        kR13,        kR14,        kR15};
/// struct sigcontext, which lies this far into the ucontext that a handler's return leaves on top of the stack.
constexpr uint64_t kSignalContextOffset = 40;
constexpr std::array kSignalOrder = {kR8,  kR9,  kR10, kR11, kR12, kR13, kR14, kR15,
                                     kRdi, kRsi, kRbp, kRbx, kRdx, kRax, kRcx, kRsp};

/// In a frame that realigns the stack, the caller's frame pointer is where the own one points.
constexpr uint8_t kAtFramePointer = 0xFF;
constexpr uint8_t kLost = 0xFE;
/// The entry code of the dynamic loader and of old programs has no table, and is this short.
constexpr uint64_t kEntryCodeSize = 96;

bool read_base(const Dwarf_Op& op, NativeRule& rule) {
  const bool is_extended = op.atom == DW_OP_bregx;
  const uint64_t number = is_extended ? op.number : op.atom - DW_OP_breg0;
  if (number >= kDwarfOrder.size()) return false;
  rule.base = kDwarfOrder[number];
  rule.offset = static_cast<int32_t>(is_extended ? op.number2 : op.number);
  return true;
}

bool read_frame_address(Expression ops, uint64_t address, NativeRule& rule) {
  if (ops.empty() || !read_base(ops[0], rule)) return false;
  if (ops.size() == 1) return true;
  // A PLT entry has pushed a word from some byte of its 16 on.
  if (ops.size() == 9 && ops[1].atom == DW_OP_breg0 + kDwarfPc) {
    if (address % 16 >= static_cast<uint64_t>(ops[4].atom - DW_OP_lit0)) rule.offset += 8;
    return true;
  }
  rule.is_indirect = ops[1].atom == DW_OP_deref;
  const bool has_addend = ops.size() == 3 && ops[2].atom == DW_OP_plus_uconst && ops[2].number < INT8_MAX;
  if (has_addend) rule.addend = static_cast<int8_t>(ops[2].number);
  return rule.is_indirect && (ops.size() == 2 || has_addend);
}

// libdw calls a register that the table never mentions undefined or unchanged, by a list of its own.
uint8_t saved_place(Expression ops) {
  if (ops.empty()) return 0;
  if (ops.size() != 2 || ops[0].atom != DW_OP_call_frame_cfa) return kLost;
  if (ops[1].atom == DW_OP_breg6 && ops[1].number == 0) return kAtFramePointer;
  const uint64_t words_below = -ops[1].number / 8;
  return ops[1].atom == DW_OP_plus_uconst && words_below < kLost ? words_below : kLost;
}

std::optional<NativeRule> rule_of(Dwarf_Frame* frame, uint64_t address) {
  bool is_signal = false;
  dwarf_frame_info(frame, nullptr, nullptr, &is_signal);
  if (is_signal) return NativeRule{.kind = NativeRule::Kind::kSignalReturn};

  std::array<Dwarf_Op, 3> storage{};
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  const auto place_of = [&](int number) {
    return dwarf_frame_register(frame, number, storage.data(), &ops, &count) == 0 ? Expression(ops, count)
                                                                                  : Expression();
  };
  NativeRule rule;
  const Expression return_address = place_of(kDwarfPc);
  if (return_address.empty()) return NativeRule{.kind = NativeRule::Kind::kOutermost};
  if (return_address[0].atom == DW_OP_regx && return_address[0].number < kDwarfOrder.size()) {
    rule.return_register = kDwarfOrder[return_address[0].number];
  } else if (saved_place(return_address) != 1) {
    return std::nullopt;
  }
  for (size_t i = 0; i < kCalleeSaved.size(); ++i) {
    rule.saved[i] = saved_place(place_of(std::ranges::find(kDwarfOrder, kCalleeSaved[i]) - kDwarfOrder.begin()));
  }
  if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !read_frame_address({ops, count}, address, rule))
    return std::nullopt;
  return rule;
}

bool leave_signal_frame(Registers& registers, const StackCopy& stack) {
  const uint64_t context = registers.sp() + kSignalContextOffset;
  const std::optional<uint64_t> pc = stack.word(context + 8 * kSignalOrder.size());
  if (!pc) return false;
  for (size_t i = 0; i < kSignalOrder.size(); ++i) registers.set(kSignalOrder[i], stack.word(context + 8 * i));
  registers.pc = *pc;
  registers.interrupted = true;
  return true;
}

}  // namespace

Registers registers_of_sample(const perfdata::Words& values, uint64_t mask) {
  Registers registers{.interrupted = true};
  size_t next = 0;
  for (size_t bit = 0; bit < kSampleOrder.size() && next < values.size(); ++bit) {
    if ((mask >> bit & 1) == 0) continue;
    const uint64_t value = values[next++];
    if (bit == kSampledPc) registers.pc = value;
    if (kSampleOrder[bit] != kNoRegister) registers.set(kSampleOrder[bit], value);
  }
  return registers;
}

bool NativeRule::apply(Registers& registers, const StackCopy& stack) const {
  if (kind == Kind::kSignalReturn) return leave_signal_frame(registers, stack);
  const uint64_t own_sp = registers.sp();
  uint64_t sp = registers[base] + offset;
  if (is_indirect) sp = stack.word(sp).value_or(0) + addend;
  const std::optional<uint64_t> pc = return_register == kNoRegister ? stack.word(sp - 8) : registers[return_register];
  if (!pc) return false;
  for (size_t i = 0; i < saved.size(); ++i) {
    if (saved[i] == 0) continue;
    const uint64_t place = saved[i] == kAtFramePointer ? registers[kRbp] : sp - 8 * saved[i];
    // In an epilogue, tables go on naming the slots of registers that have been popped.
    if (saved[i] != kLost && place < own_sp) continue;
    registers.set(kCalleeSaved[i], saved[i] == kLost ? std::nullopt : stack.word(place));
  }
  registers.known &= kKeptAcrossCalls;
  registers.set(kRsp, sp);
  registers.pc = *pc;
  registers.interrupted = false;
  return true;
}

std::optional<NativeRule> CallFrameTable::rule_at(uint64_t file_offset) const {
  const std::optional<uint64_t> address = file_.address_of(file_offset);
  if (!address) return std::nullopt;
  if (!table_) table_.emplace(dwarf_getcfi_elf(file_.get()), dwarf_cfi_end);
  if (Dwarf_Frame* frame = nullptr; dwarf_cfi_addrframe(table_->get(), *address, &frame) == 0) {
    return rule_of(std::unique_ptr<Dwarf_Frame, void (*)(void*)>(frame, std::free).get(), *address);
  }
  // A library's entry address means nothing. The loader is the one file with neither of these sections.
  GElf_Ehdr header{};
  const bool is_entry = gelf_getehdr(file_.get(), &header) != nullptr && *address - header.e_entry < kEntryCodeSize &&
                        (file_.section(".interp") != nullptr || file_.section(".init") == nullptr);
  return is_entry ? std::optional(NativeRule{.kind = NativeRule::Kind::kOutermost}) : std::nullopt;
}

}  // namespace jitprof::unwind
