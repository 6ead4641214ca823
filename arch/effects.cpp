#include "arch/effects.h"

namespace jitprof::arch {
namespace {

using Kind = Effect::Kind;

std::optional<Register> general(ZydisRegister name) {
  if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15) return std::nullopt;
  return static_cast<Register>(name - ZYDIS_REGISTER_RAX);
}

struct Place {
  Register base;
  int32_t offset;
};

/// An operand of the form [register + constant].
std::optional<Place> simple_place(const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.index != ZYDIS_REGISTER_NONE ||
      operand.mem.segment == ZYDIS_REGISTER_FS || operand.mem.segment == ZYDIS_REGISTER_GS) {
    return std::nullopt;
  }
  const std::optional<Register> base = general(operand.mem.base);
  if (!base) return std::nullopt;
  return Place{*base, static_cast<int32_t>(operand.mem.disp.value)};
}

void forget(RegisterSet registers, std::vector<Effect>& effects) {
  if (registers == 0) return;
  if (effects.empty() || effects.back().kind != Kind::kForget) effects.push_back({Kind::kForget});
  effects.back().value |= static_cast<int32_t>(registers);
}

void push(const ZydisDecodedOperand& operand, std::vector<Effect>& effects) {
  const std::optional<Register> source = whole_register(operand);
  if (const std::optional<Place> place = simple_place(operand)) {
    effects.push_back({Kind::kLoad, kScratch, place->base, place->offset});
  } else if (!source) {
    forget(set_of(kScratch), effects);
  }
  effects.push_back({Kind::kStore, kRsp, source.value_or(kScratch), -8});
  effects.push_back({Kind::kMove, kRsp, kRsp, -8});
}

void pop(Register target, std::vector<Effect>& effects) {
  effects.push_back({Kind::kLoad, target, kRsp, 0});
  if (target != kRsp) effects.push_back({Kind::kMove, kRsp, kRsp, 8});
}

std::optional<Effect> arithmetic(ZydisMnemonic mnemonic, Register target, const ZydisDecodedOperand& operand) {
  const std::optional<Register> source = whole_register(operand);
  const std::optional<Place> place = simple_place(operand);
  const bool is_constant = operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  const auto constant = static_cast<uint32_t>(is_constant ? operand.imm.value.s : 0);
  const int sign = mnemonic == ZYDIS_MNEMONIC_SUB ? -1 : 1;
  const bool adds = mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB;
  if (mnemonic == ZYDIS_MNEMONIC_MOV && source) return Effect{Kind::kMove, target, *source};
  if (mnemonic == ZYDIS_MNEMONIC_MOV && place) return Effect{Kind::kLoad, target, place->base, place->offset};
  if (mnemonic == ZYDIS_MNEMONIC_LEA && place) return Effect{Kind::kMove, target, place->base, place->offset};
  if (mnemonic == ZYDIS_MNEMONIC_AND && is_constant)
    return Effect{Kind::kMask, target, target, static_cast<int32_t>(constant)};
  if (adds && is_constant) return Effect{Kind::kMove, target, target, static_cast<int32_t>(constant * sign)};
  if (adds && source) return Effect{Kind::kAdd, target, *source, sign};
  return std::nullopt;
}

std::optional<Effect> two_operand_effect(const Instruction& instruction, bool ignore_spills) {
  if (instruction.info.operand_count_visible != 2) return std::nullopt;
  const ZydisDecodedOperand& first = instruction.operands[0];
  const ZydisDecodedOperand& second = instruction.operands[1];
  if (const std::optional<Register> target = whole_register(first)) {
    return arithmetic(instruction.info.mnemonic, *target, second);
  }
  const std::optional<Place> place = simple_place(first);
  const std::optional<Register> source = whole_register(second);
  if (instruction.info.mnemonic != ZYDIS_MNEMONIC_MOV || !place || !source) return std::nullopt;
  if ((place->base != kRsp && place->base != kRbp) || (ignore_spills && (*source != kRbp || place->base != kRsp)))
    return std::nullopt;
  return Effect{Kind::kStore, place->base, *source, place->offset};
}

RegisterSet written_by(const Instruction& instruction) {
  RegisterSet written = 0;
  for (const ZydisDecodedOperand& operand : std::span(instruction.operands).first(instruction.info.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0)
      continue;
    if (const auto name = general(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value))) {
      written |= set_of(*name);
    }
  }
  return written;
}

}  // namespace

std::optional<Register> whole_register(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? general(operand.reg.value) : std::nullopt;
}

void append_effects(const Instruction& instruction, bool ignore_spills, std::vector<Effect>& effects) {
  switch (instruction.info.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
      // A call of the next instruction is a way to push its address.
      return instruction.target() == instruction.end() ? push(instruction.operands[0], effects)
                                                       : forget(~kKeptAcrossCalls, effects);
    case ZYDIS_MNEMONIC_PUSH:
      return push(instruction.operands[0], effects);
    case ZYDIS_MNEMONIC_PUSHFQ:
      return effects.push_back({Kind::kMove, kRsp, kRsp, -8});
    case ZYDIS_MNEMONIC_POP:
      return pop(whole_register(instruction.operands[0]).value_or(kScratch), effects);
    case ZYDIS_MNEMONIC_POPFQ:
      return effects.push_back({Kind::kMove, kRsp, kRsp, 8});
    case ZYDIS_MNEMONIC_LEAVE:
      effects.push_back({Kind::kMove, kRsp, kRbp});
      return pop(kRbp, effects);
    default:
      if (const std::optional<Effect> effect = two_operand_effect(instruction, ignore_spills)) {
        // C2's exception stub reloads the throwing pc from its JavaThread, where it put the value that rdx has.
        if (effect->kind == Kind::kLoad && effect->target == kRdx && effect->source == kR15) return;
        return effects.push_back(*effect);
      }
      return forget(written_by(instruction), effects);
  }
}

void drop_unneeded(std::vector<Effect>& effects, RegisterSet needed) {
  auto kept = effects.rbegin();
  for (auto next = effects.rbegin(); next != effects.rend(); ++next) {
    Effect effect = *next;
    if (effect.kind == Kind::kForget) {
      effect.value &= static_cast<int32_t>(needed);
      if (effect.value == 0) continue;
      needed &= ~effect.value;
    } else if (effect.kind == Kind::kStore) {
      needed |= set_of(effect.target, effect.source);
    } else {
      if ((needed & set_of(effect.target)) == 0) continue;
      if (effect.kind != Kind::kAdd) needed &= ~set_of(effect.target);
      needed |= set_of(effect.source);
    }
    *kept++ = effect;
  }
  effects.erase(effects.begin(), kept.base());
  effects.shrink_to_fit();
}

}  // namespace jitprof::arch
