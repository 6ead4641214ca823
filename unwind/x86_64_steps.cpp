#include "unwind/x86_64_steps.h"

#include "arch/decoder.h"

namespace jitprof::unwind {
namespace {

using arch::Exit;
using arch::ExitPath;
using arch::ExitSearch;
using hotspot::Blob;
using hotspot::BlobKind;
using Kind = Step::Kind;

ExitSearch search_in(hotspot::Memory& memory, uint64_t start, uint64_t end) {
  return {.start = start, .end = end, .read = [&memory](uint64_t address, std::span<uint8_t> out) {
            return memory.read(address, out.data(), out.size());
          }};
}

bool follows_call(const CodePoint& point) {
  return arch::ends_in_call(point.memory.value<std::array<uint8_t, arch::kLongestCall>>(point.pc - arch::kLongestCall));
}

Step with_path(Kind kind, ExitPath path) { return {.kind = kind, .path = std::make_unique<ExitPath>(std::move(path))}; }

/// Only the continuation stubs start by taking their stack pointer from the JavaThread in r15.
bool switches_stack(const CodePoint& point) {
  arch::Instruction first;
  const auto code = point.memory.value<std::array<uint8_t, arch::kMaxInstructionSize>>(point.pc);
  return first.decode(code, point.pc) && first.info.mnemonic == ZYDIS_MNEMONIC_MOV &&
         first.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && first.operands[0].reg.value == ZYDIS_REGISTER_RSP &&
         first.operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY && first.operands[1].mem.base == ZYDIS_REGISTER_R15;
}

// The frame has its full size, and no more, at each call that has a PcDesc and at the jump of a switch.
Step compiled_step(const CodePoint& point, const Blob& blob) {
  Step sized{.kind = Kind::kSized, .frame_size = blob.frame_size};
  if (!point.interrupted) {
    if (std::ranges::count(blob.deopt_handlers, point.pc) != 0)
      return {.kind = Kind::kDeoptimized, .frame_size = blob.frame_size};
    if (blob.describes(point.pc)) return sized;
    if (!follows_call(point)) return {};
  }
  if (point.pc >= blob.handlers_start && point.pc < blob.deopt_handlers[0]) {
    return {.kind = Kind::kInHandler, .frame_size = blob.frame_size};
  }
  ExitSearch search = search_in(point.memory, blob.code_start, blob.code_end);
  if (point.pc >= blob.stubs_start) {
    Step step = with_path(point.pc >= blob.handlers_start ? Kind::kDeoptimized : Kind::kByPath,
                          arch::find_exit_path(search, point.pc));
    step.frame_size = blob.frame_size;
    return step;
  }
  search.is_goal = [&](uint64_t address, bool is_call) { return !is_call || blob.describes(address); };
  search.ignores_spills = true;
  ExitPath path = arch::find_exit_path(search, point.pc);
  // An endless loop with no call in it has no exit.
  const bool has_full_frame =
      path.exit == Exit::kGoal ? path.effects.empty() : path.exit == Exit::kNone && point.pc >= blob.frame_complete;
  return has_full_frame ? std::move(sized) : with_path(Kind::kByPath, std::move(path));
}

/// The interpreter has then given up its frame. No other jump of its own follows `and rsp, -16; push REGISTER`.
bool enters_osr_code(hotspot::Memory& memory, uint64_t jump_address) {
  constexpr uint32_t kAlignStack = 0xF0E48348;
  constexpr uint8_t kPush = 0x50;
  return memory.value<uint32_t>(jump_address - 5) == kAlignStack &&
         (memory.value<uint8_t>(jump_address - 1) & ~7) == kPush;
}

// The interpreter also jumps within itself through registers, which it loads from elsewhere than the stack.
bool leads_to_caller(const ExitPath& path) {
  if (path.exit != Exit::kRegisterJump) return path.exit <= Exit::kReturn;
  return !path.writes(path.jump_register) || path.pops(path.jump_register) || path.pops(arch::kRdx);
}

// The frame pointer leads to the running method's frame except while that frame is built or after it is left.
Step interpreter_step(const CodePoint& point, hotspot::InterpreterPart part, const Blob& blob) {
  if (part == hotspot::InterpreterPart::kReturnEntry) return {.kind = Kind::kInterpreted};
  if (!point.interrupted && !follows_call(point)) return {};
  ExitSearch search = search_in(point.memory, blob.code_start, blob.code_end);
  search.good_enough = Exit::kMemoryJump;
  search.is_goal = [&](uint64_t address, bool is_call) { return !is_call && enters_osr_code(point.memory, address); };
  ExitPath path = arch::find_exit_path(search, point.pc);
  if (leads_to_caller(path) && !path.writes(arch::kRbp)) return with_path(Kind::kHalfLeft, std::move(path));
  if (part != hotspot::InterpreterPart::kMethodEntry) return {.kind = Kind::kInterpreted};
  // A collector's load barrier is called before the later slots are filled.
  if (!point.interrupted) return with_path(Kind::kHalfBuilt, {});

  // The slots that matter are filled before the first call or jump. A way that returns instead builds no frame.
  search.is_goal = [](uint64_t, bool is_call) { return is_call; };
  path = arch::find_exit_path(search, point.pc);
  const bool returns = path.exit != Exit::kGoal && leads_to_caller(path);
  if (returns && path.writes(arch::kRbp)) return {.kind = Kind::kInterpreted};
  return with_path(returns ? Kind::kHalfLeft : Kind::kHalfBuilt, std::move(path));
}

Step stub_step(const CodePoint& point, const Blob& blob, const KnownPath& known_path) {
  if (blob.kind == BlobKind::kStub && switches_stack(point)) return {.kind = Kind::kBarrier};
  // A thawed frame returns into enterSpecial, and a yield to the middle of a wrapper, with no call before.
  if (!point.interrupted && blob.kind != BlobKind::kNativeWrapper && !follows_call(point)) return {};
  if (blob.kind == BlobKind::kDeoptimization && !point.interrupted)
    return {.kind = Kind::kSized, .frame_size = blob.frame_size};
  ExitSearch search = search_in(point.memory, blob.code_start, blob.code_end);
  search.known_path = known_path;
  // Its later code takes the caller's frame apart. Its own frame is whole at its first call.
  if (blob.kind == BlobKind::kDeoptimization) search.is_goal = [](uint64_t, bool is_call) { return is_call; };
  return with_path(Kind::kByPath, arch::find_exit_path(search, point.pc));
}

/// V8's builtins leave their frame by the frame pointer, then drop a number of arguments that no path can tell.
bool pops_arguments_after_frame(const ExitPath& path) {
  using arch::Effect;
  const auto first = std::ranges::find_if(path.effects, [](const Effect& effect) {
    if (effect.kind == Effect::Kind::kForget) return (effect.value & arch::set_of(arch::kRbp)) != 0;
    return effect.kind != Effect::Kind::kStore && (effect.target == arch::kRbp || effect.source == arch::kRbp) &&
           (effect.target == arch::kRbp || effect.target == arch::kRsp);
  });
  return first != path.effects.end() && first->kind == Effect::Kind::kMove && first->target == arch::kRsp &&
         std::any_of(first, path.effects.end(), [](const Effect& effect) {
           return effect.kind == Effect::Kind::kAdd && effect.target == arch::kRsp;
         });
}

}  // namespace

Step step_in_blob(const CodePoint& point, hotspot::Jvm& jvm, const Blob& blob, const KnownPath& known_path) {
  if (blob.kind == BlobKind::kCompiled) return compiled_step(point, blob);
  if (blob.kind == BlobKind::kInterpreter) return interpreter_step(point, jvm.interpreter_part(point.pc), blob);
  return stub_step(point, blob, known_path);
}

Step step_in_bare_code(const CodePoint& point, uint64_t start, uint64_t end) {
  if (!point.interrupted && !follows_call(point)) return {};
  ExitPath path = arch::find_exit_path(search_in(point.memory, start, end), point.pc);
  const Kind kind = pops_arguments_after_frame(path) ? Kind::kFramePointer : Kind::kByPath;
  return with_path(kind, std::move(path));
}

Blob blob_of_dumped_code(BlobKind kind, uint64_t start, Bytes code) {
  // Only a check of the receiver's class, one of the class's state and a stack bang come before the prologue.
  constexpr uint64_t kLongestEntry = 256;
  const uint64_t end = start + code.size();
  Blob blob{.kind = kind, .code_start = start, .code_end = end, .stubs_start = end};
  arch::Instruction at;
  uint32_t pushed = sizeof(uint64_t);
  for (uint64_t pc = start; kind == BlobKind::kCompiled && pc - start < kLongestEntry; pc = at.end()) {
    if (!at.decode(code.subspan(pc - start), pc) || at.flow() == arch::Flow::kReturn) break;
    if (at.info.mnemonic == ZYDIS_MNEMONIC_PUSH) pushed += sizeof(uint64_t);
    if (at.info.mnemonic == ZYDIS_MNEMONIC_SUB && at.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
        at.operands[0].reg.value == ZYDIS_REGISTER_RSP && at.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      blob.frame_size = pushed + at.operands[1].imm.value.u;
      blob.frame_complete = at.end();
      break;
    }
  }
  return blob;
}

// A dump has neither PcDescs nor the interpreter's parts. Any call stands in for the former. Looking for a half-built
// frame does no harm outside a method's entry, and only a return entry is returned to with no call before it.
Step step_in_dumped_code(const CodePoint& point, const Blob& blob) {
  using Part = hotspot::InterpreterPart;
  if (blob.kind == BlobKind::kInterpreter) {
    return interpreter_step(point, point.interrupted || follows_call(point) ? Part::kMethodEntry : Part::kReturnEntry,
                            blob);
  }
  if (blob.frame_size == 0) return stub_step(point, blob, {});
  Step sized{.kind = Kind::kSized, .frame_size = blob.frame_size};
  if (!point.interrupted) return follows_call(point) ? std::move(sized) : Step();
  ExitSearch search = search_in(point.memory, blob.code_start, blob.code_end);
  search.is_goal = [](uint64_t, bool) { return true; };
  search.ignores_spills = true;
  ExitPath path = arch::find_exit_path(search, point.pc);
  const bool has_no_exit = path.exit == Exit::kNone && point.pc >= blob.frame_complete;
  return has_no_exit ? std::move(sized) : with_path(Kind::kByPath, std::move(path));
}

uint64_t direct_callee(hotspot::Memory& memory, uint64_t return_address) {
  constexpr size_t kSize = 5;
  arch::Instruction call;
  const auto code = memory.value<std::array<uint8_t, kSize>>(return_address - kSize);
  return call.decode(code, return_address - kSize) && call.flow() == arch::Flow::kCall ? call.target().value_or(0) : 0;
}

}  // namespace jitprof::unwind
