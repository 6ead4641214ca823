#include "unwind/x86_64_replay.h"

namespace jitprof::unwind {

void Replay::run(const arch::ExitPath& path, const Registers& start, const StackCopy& stack) {
  stack_ = &stack;
  registers_ = start;
  stores_.clear();
  for (const arch::Effect& effect : path.effects) apply(effect);
}

std::optional<uint64_t> Replay::word(uint64_t address) const {
  for (auto store = stores_.rbegin(); store != stores_.rend(); ++store) {
    if (store->address == address) return store->value;
  }
  return stack_->word(address);
}

std::optional<uint64_t> Replay::value_of(arch::Register name) const {
  if ((registers_.known & arch::set_of(name)) == 0) return std::nullopt;
  return registers_.values[name];
}

void Replay::apply(const arch::Effect& effect) {
  using Kind = arch::Effect::Kind;
  const std::optional<uint64_t> source = value_of(effect.source);
  const std::optional<uint64_t> target = value_of(effect.target);
  const auto constant = static_cast<uint64_t>(int64_t{effect.value});
  std::optional<uint64_t> result;
  switch (effect.kind) {
    case Kind::kForget:
      registers_.known &= ~effect.value;
      return;
    case Kind::kStore:
      if (target) stores_.push_back({*target + constant, source});
      return;
    case Kind::kMove:
      if (source) result = *source + constant;
      break;
    case Kind::kLoad:
      if (source) result = word(*source + constant);
      break;
    case Kind::kMask:
      if (target) result = *target & constant;
      break;
    case Kind::kAdd:
      if (source && target) result = *target + *source * constant;
      break;
  }
  registers_.set(effect.target, result);
}

}  // namespace jitprof::unwind
