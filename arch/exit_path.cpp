#include "arch/exit_path.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "arch/effects.h"

namespace jitprof::arch {
namespace {

/// HotSpot's longest stubs, for AES-GCM with AVX-512, have some thousands.
constexpr int kMaxInstructions = 20'000;

/// A depth-first search that goes straight on at each branch, where HotSpot puts the likely way.
class PathFinder {
 public:
  explicit PathFinder(const ExitSearch& search) : search_(search) {}

  ExitPath find(uint64_t from) {
    forks_.push_back({.address = from});
    while (!forks_.empty() && best_.exit > search_.good_enough) {
      const Fork fork = forks_.back();
      forks_.pop_back();
      current_.effects.resize(fork.effect_count);
      if (!current_.effects.empty()) current_.effects.back() = fork.last_effect;
      current_.popped = fork.popped;
      current_.written = fork.written;
      follow(fork.address);
    }
    // What a frame is read from: the interpreter's convention has the caller's stack pointer in r13, and that for
    // exceptions has the return address in rdx.
    RegisterSet needed = set_of(kRsp);
    if (best_.exit != Exit::kGoal || !search_.ignores_spills) needed |= set_of(kRbp, kR13, kRdx, best_.jump_register);
    drop_unneeded(best_.effects, needed);
    return std::move(best_);
  }

 private:
  struct Fork {
    uint64_t address;
    size_t effect_count = 0;
    Effect last_effect{};  ///< later instructions may merge into it
    RegisterSet popped = 0;
    RegisterSet written = 0;
  };

  bool inside(uint64_t address) const { return address >= search_.start && address < search_.end; }

  void offer(Exit exit, Register jump_register = kScratch) {
    if (exit >= best_.exit) return;
    best_ = current_;
    best_.exit = exit;
    best_.jump_register = jump_register;
  }

  bool join_known_path(uint64_t address) {
    const ExitPath* rest = search_.known_path ? search_.known_path(address) : nullptr;
    if (rest == nullptr || rest->exit > search_.good_enough) return false;
    current_.effects.insert(current_.effects.end(), rest->effects.begin(), rest->effects.end());
    current_.popped = (current_.popped & ~rest->written) | rest->popped;
    current_.written |= rest->written;
    offer(rest->exit, rest->jump_register);
    return true;
  }

  bool decode(uint64_t address) {
    std::array<uint8_t, kMaxInstructionSize> buffer{};
    const std::span code = std::span(buffer).first(std::min<uint64_t>(buffer.size(), search_.end - address));
    return --budget_ > 0 && search_.read(address, code) && instruction_.decode(code, address);
  }

  void record_effects() {
    // A register that becomes unknown can join those of the effect before.
    const bool may_merge = !current_.effects.empty() && current_.effects.back().kind == Effect::Kind::kForget;
    const size_t before = current_.effects.size() - (may_merge ? 1 : 0);
    append_effects(instruction_, search_.ignores_spills, current_.effects);
    const bool pops = instruction_.info.mnemonic == ZYDIS_MNEMONIC_POP;
    for (const Effect& effect : std::span(current_.effects).subspan(before)) {
      if (effect.kind == Effect::Kind::kStore) continue;
      const bool forgets = effect.kind == Effect::Kind::kForget;
      const RegisterSet written = forgets ? effect.value : set_of(effect.target);
      current_.popped = pops && !forgets ? current_.popped | written : current_.popped & ~written;
      current_.written |= written;
    }
  }

  void leave_by_indirect_jump() {
    const std::optional<Register> through = whole_register(instruction_.operands[0]);
    if (search_.is_goal && search_.is_goal(instruction_.address, false)) return offer(Exit::kGoal);
    offer(through ? Exit::kRegisterJump : Exit::kMemoryJump, through.value_or(kScratch));
  }

  void follow(uint64_t address) {
    while (inside(address) && !join_known_path(address) && decode(address)) {
      const Flow flow = instruction_.flow();
      const std::optional<uint64_t> target = instruction_.target();
      address = instruction_.end();
      if (flow == Flow::kStop) return;
      if (flow == Flow::kReturn) return offer(Exit::kReturn);
      if (flow == Flow::kCall && search_.is_goal && search_.is_goal(address, true)) return offer(Exit::kGoal);
      if (flow == Flow::kJump && !target) return leave_by_indirect_jump();
      if (flow != Flow::kJump && flow != Flow::kBranch) {
        record_effects();
        continue;
      }
      if (!target || !passed_jumps_.insert(instruction_.address).second) return;
      if (!inside(*target)) offer(Exit::kJumpOut);
      if (flow == Flow::kJump) {
        address = *target;
      } else {
        const Effect last = current_.effects.empty() ? Effect{} : current_.effects.back();
        forks_.push_back({*target, current_.effects.size(), last, current_.popped, current_.written});
      }
    }
  }

  const ExitSearch& search_;
  int budget_ = kMaxInstructions;
  Instruction instruction_;
  std::vector<Fork> forks_;
  boost::unordered_flat_set<uint64_t> passed_jumps_;
  ExitPath current_;
  ExitPath best_;
};

}  // namespace

ExitPath find_exit_path(const ExitSearch& search, uint64_t from) { return PathFinder(search).find(from); }

}  // namespace jitprof::arch
