// The Walker's members that know how frames are laid out on x86-64.

#include "unwind/walker.h"
#include "unwind/x86_64_steps.h"

namespace jitprof::unwind {
namespace {

using arch::Exit;
using arch::kRbp;
using hotspot::BlobKind;

// An interpreter frame's slots, in bytes below its frame pointer. No table exports them.
constexpr uint64_t kSenderSpSlot = 8;
constexpr uint64_t kPoolCacheSlot = 48;
constexpr uint64_t kBcpSlot = 64;
/// JDK 8 has no slot for the class's mirror, which comes before the last two.
constexpr int kFirstVersionWithMirrorSlot = 9;
/// The interpreter passes an exception to its caller's handler through this register.
constexpr arch::Register kHandlerRegister = arch::kRbx;
/// Before it, JVMTI's range of a method's code can end where the stubs start, so a handler is shown just before them.
constexpr int kFirstVersionToReportHandlers = 17;
/// A method has at most 65,535 locals, which lie between its frame and its caller's.
constexpr uint64_t kMaxLocalsSize = (65535 + 8) * 8;

}  // namespace

std::optional<Ending> Walker::leave_frame(const Step& step) {
  using Kind = Step::Kind;
  const auto unless = [](bool left, Ending ending) { return left ? std::nullopt : std::optional(ending); };
  switch (step.kind) {
    case Kind::kNative:
      emit_own_frame();
      if (step.rule.kind == NativeRule::Kind::kOutermost) return Ending::kWhole;
      // Of a sleeping thread, the kernel tells only sp and pc.
      if ((registers_.known & arch::set_of(kRbp)) == 0 && step.rule.base == kRbp) {
        if (const auto depth = code_->frame_depth_at(registers_.pc)) registers_.set(kRbp, registers_.sp() + *depth);
      }
      return unless(step.rule.apply(registers_, *stack_), Ending::kNoRule);
    case Kind::kInHandler:
      if (code_->jvm()->version() < kFirstVersionToReportHandlers) {
        registers_.pc = step.blob->stubs_start;
        registers_.interrupted = false;
      }
      [[fallthrough]];
    case Kind::kSized:
      emit_own_frame();
      if (step.blob->kind == BlobKind::kDeoptimization) {
        return unless(leave_sized(*stack_, registers_.sp(), step.frame_size) && is_in_compiled_code(),
                      Ending::kDeoptimizing);
      }
      return unless(leave_sized(*stack_, registers_.sp(), step.frame_size), Ending::kNoRule);
    case Kind::kDeoptimized:
      return unless(leave_deoptimized(step), Ending::kDeoptimizing);
    case Kind::kHalfLeft:
      replay_.run(*step.path, registers_, *stack_);
      if (follow_exit(*step.path, step.blob)) return std::nullopt;
      [[fallthrough]];
    case Kind::kInterpreted:
      return unless(leave_interpreted(*stack_, registers_[kRbp], true), Ending::kNoRule);
    case Kind::kHalfBuilt:
      replay_.run(*step.path, registers_, *stack_);
      return unless(leave_interpreted(replay_, replay_.registers()[kRbp], false), Ending::kNoRule);
    case Kind::kCloned:
      if (registers_[arch::kRax] != 0) return unless(leave_by_path(step), Ending::kNoRule);
      emit_own_frame();
      return Ending::kWhole;
    case Kind::kByPath: {
      if (step.blob == nullptr || step.blob->kind != BlobKind::kDeoptimization) {
        return unless(leave_by_path(step), Ending::kNoRule);
      }
      const bool has_rebuilt_frames = step.path->exit == Exit::kReturn;
      return unless(leave_by_path(step) && (has_rebuilt_frames || is_in_compiled_code()), Ending::kDeoptimizing);
    }
    case Kind::kBarrier:
      if (registers_.interrupted) emit_own_frame();
      return unless(cross_to_carrier(), Ending::kNoRule);
    case Kind::kFramePointer:
      emit_own_frame();
      return unless(leave_by_frame_pointer(), Ending::kNoRule);
    case Kind::kInvalid:
      break;
  }
  // A return address that is none would show a caller that never was.
  if (registers_.interrupted) emit_own_frame();
  return Ending::kUnknownCode;
}

// Java code keeps no register for its caller but the frame pointer.
bool Walker::go_to(std::optional<uint64_t> pc, uint64_t sp, std::optional<uint64_t> frame_pointer) {
  if (!pc) return false;
  registers_.pc = *pc;
  registers_.interrupted = false;
  registers_.known = 0;
  registers_.set(arch::kRsp, sp);
  registers_.set(kRbp, frame_pointer);
  return true;
}

template <typename Stack>
bool Walker::leave_sized(const Stack& stack, uint64_t sp, uint32_t frame_size) {
  const uint64_t caller_sp = sp + frame_size;
  return frame_size != 0 && go_to(stack.word(caller_sp - 8), caller_sp, stack.word(caller_sp - 16));
}

// Once the deoptimization blob has put interpreter frames in its caller's place, they hold whatever the stack held
// before, until its last call returns.
bool Walker::is_in_compiled_code() {
  const hotspot::Blob* blob = code_->step_at(registers_.pc, false).blob;
  return blob != nullptr && blob->kind == BlobKind::kCompiled;
}

bool Walker::leave_deoptimized(const Step& step) {
  uint64_t sp = registers_.sp();
  if (step.path) {
    replay_.run(*step.path, registers_, *stack_);
    sp = replay_.registers().sp() + 8;
  }
  const uint64_t pc = stack_->word(sp + step.blob->original_pc_offset).value_or(0);
  if (pc <= step.blob->code_start || pc >= step.blob->code_end) return false;
  registers_.pc = pc;
  registers_.interrupted = false;
  emit_own_frame();
  return leave_sized(*stack_, sp, step.frame_size);
}

// The caller's stack pointer has a slot of its own, since locals and adapters extend the caller's frame.
template <typename Stack>
bool Walker::leave_interpreted(const Stack& stack, uint64_t frame_pointer, bool is_finished) {
  const bool is_on_stack = is_finished || !registers_.interrupted;
  if (frame_pointer % 8 != 0 || (is_on_stack && frame_pointer < registers_.sp())) return false;
  const uint64_t caller_sp = stack.word(frame_pointer - kSenderSpSlot).value_or(0);
  InterpretedFrame frame{.method = stack.word(frame_pointer - kMethodSlot).value_or(0)};
  if (frame.method == 0 || caller_sp - frame_pointer > kMaxLocalsSize) return false;
  if (is_finished && code_->jvm() != nullptr) {
    const uint64_t slots = frame_pointer + (code_->jvm()->version() < kFirstVersionWithMirrorSlot ? 8 : 0);
    frame.pool_cache = stack.word(slots - kPoolCacheSlot).value_or(0);
    frame.saved_bcp = stack.word(slots - kBcpSlot).value_or(0);
    frame.live_bcp = registers_.interrupted ? registers_[arch::kR13] : 0;
  }
  if (!innermost_interpreted_) innermost_interpreted_ = {chain_->size(), registers_.pc, frame.method};
  chain_->push_back(namer_->interpreted(frame));
  return go_to(stack.word(frame_pointer + 8), caller_sp, stack.word(frame_pointer));
}

bool Walker::leave_by_frame_pointer() {
  used_frame_pointers_ = true;
  const uint64_t frame_pointer = registers_[kRbp];
  return frame_pointer >= registers_.sp() && leave_sized(*stack_, frame_pointer, 16);
}

// Looking up a return address can move `step`, so what is needed of it is copied first.
bool Walker::leave_by_path(const Step& step) {
  const arch::ExitPath& path = *step.path;
  const hotspot::Blob* blob = step.blob;
  const uint32_t frame_size = blob != nullptr ? blob->frame_size : 0;
  const Registers own = registers_;
  replay_.run(path, own, *stack_);
  const uint64_t exit_sp = replay_.registers().sp();

  // A compiled method calls its own stubs, which only pass on.
  if (blob != nullptr && blob->kind == BlobKind::kCompiled && own.pc >= blob->stubs_start) {
    return follow_exit(path, blob);
  }
  if (blob != nullptr && blob->kind == BlobKind::kSignatureHandler) {
    chain_->push_back(namer_->marker("[native signature handler]"));
  } else {
    emit_own_frame();
  }
  const bool is_stub = blob != nullptr && blob->kind == BlobKind::kStub;
  // C1's stubs hand their frame to another when an exception is pending.
  const bool keeps_frame = is_stub && frame_size != 0 && replay_.registers()[kRbp] == exit_sp + frame_size - 16;
  if (path.exit == Exit::kGoal || keeps_frame) return leave_sized(replay_, exit_sp, frame_size);
  if (follow_exit(path, blob)) return true;
  // A blob's frame size holds at its calls.
  if (!own.interrupted && frame_size != 0 && is_return_address(stack_->word(own.sp() + frame_size - 8))) {
    return leave_sized(*stack_, own.sp(), frame_size);
  }
  // Thawing a virtual thread is the one thing that moves the stack pointer by an amount that no path can tell, or
  // returns through words below it.
  return exit_sp < own.sp() && (is_stub || frame_size != 0) && cross_to_carrier();
}

// An exception handler in compiled code, as opposed to a method's entry.
bool Walker::resume_at_handler(uint64_t target, uint64_t sp, uint64_t frame_pointer) {
  const hotspot::Blob* blob = code_->blob_at(target);
  if (blob == nullptr || blob->kind != BlobKind::kCompiled || target <= blob->frame_complete) return false;
  go_to(target, sp, frame_pointer);
  return registers_.interrupted = true;
}

bool Walker::follow_exit(const arch::ExitPath& path, const hotspot::Blob* blob) {
  const Registers exit = replay_.registers();
  const BlobKind kind = blob != nullptr ? blob->kind : BlobKind::kStub;
  const auto arrive = [&](std::optional<uint64_t> pc, uint64_t sp) {
    if (!is_return_address(pc)) return false;
    registers_ = exit;
    registers_.known &= arch::kKeptAcrossCalls;
    registers_.set(arch::kRsp, sp);
    registers_.pc = *pc;
    registers_.interrupted = false;
    return true;
  };
  if (path.exit == Exit::kNone || exit.sp() == 0) return false;
  const bool is_generated_stub = blob != nullptr && kind == BlobKind::kStub;
  if (path.exit == Exit::kRegisterJump) {
    // An exception travels in rax. Stubs that resolve a call jump through it, with the call's arguments restored.
    const bool may_be_thrown = path.jump_register != arch::kRax;
    if (may_be_thrown && is_generated_stub && resume_at_handler(exit[path.jump_register], exit.sp(), exit[kRbp]))
      return true;
    // The interpreter returns through a register. An exception goes to its handler with the throwing pc in rdx.
    const bool pops_target = path.pops(path.jump_register);
    if ((kind == BlobKind::kInterpreter || pops_target) && arrive(exit[path.jump_register], exit.sp())) return true;
    const bool has_throwing_pc = is_generated_stub || path.pops(arch::kRdx) ||
                                 (kind == BlobKind::kInterpreter && path.jump_register == kHandlerRegister);
    if (may_be_thrown && has_throwing_pc && arrive(exit[arch::kRdx], exit.sp())) return true;
    if (kind == BlobKind::kInterpreter) return false;
    // C1's exception stubs will overwrite their return address with a handler's that is not yet known.
    if (pops_target && exit[path.jump_register] == 0 && arrive(stack_->word(exit.sp() - 8), exit.sp())) return true;
  }
  // Any other jump is a tail call. An adapter has made room for arguments, and keeps the caller's sp in r13.
  const uint64_t sender_sp = exit[arch::kR13];
  const bool extends =
      kind == BlobKind::kAdapter && path.exit != Exit::kJumpOut && sender_sp - exit.sp() < kMaxLocalsSize;
  const std::optional<uint64_t> pc = replay_.word(exit.sp());
  if (arrive(pc ? pc : stack_->word(exit.sp()), extends ? sender_sp : exit.sp() + 8)) return true;
  // C1's exception stubs have overwritten their return address with a handler's.
  return is_generated_stub && path.exit == Exit::kReturn &&
         resume_at_handler(pc.value_or(0), exit.sp() + 8, exit[kRbp]);
}

}  // namespace jitprof::unwind
