// The Walker's members that know how frames are laid out on x86-64.

#include "hotspot/method_reader.h"
#include "unwind/walker.h"
#include "unwind/x86_64_steps.h"

namespace jitprof::unwind {
namespace {

using arch::Exit;
using arch::kRbp;
using hotspot::BlobKind;

// An interpreter frame's slots, in bytes below its frame pointer. No table exports them.
constexpr uint64_t kSenderSpSlot = 8;
constexpr uint64_t kMethodSlot = 24;
constexpr uint64_t kPoolCacheSlot = 48;
constexpr uint64_t kBcpSlot = 64;
/// JDK 8 has no slot for the class's mirror, which comes before the last two.
constexpr int kFirstVersionWithMirrorSlot = 9;
/// A method has at most 65,535 locals, which lie between its frame and its caller's.
constexpr uint64_t kMaxLocalsSize = (65535 + 8) * 8;

constexpr int kFirstVersionWithVirtualThreads = 19;
/// From a return barrier: stack arguments and the ContinuationEntry. In a thaw, also the frames being copied back.
constexpr uint64_t kMaxDistanceToCarrier = 16 << 10;

bool is_method(const hotspot::Jvm& jvm, uint64_t method, std::string_view name) {
  const std::optional<hotspot::LiveMethod> live = hotspot::read_method(jvm, method);
  return live && live->facts.class_name == "jdk/internal/vm/Continuation" && live->facts.name == name;
}

}  // namespace

std::optional<Ending> Walker::leave_frame(const Step& step) {
  using Kind = Step::Kind;
  const auto unless = [](bool left, Ending ending) { return left ? std::nullopt : std::optional(ending); };
  switch (step.kind) {
    case Kind::kNative:
      emit_own_frame();
      if (step.rule.kind == NativeRule::Kind::kOutermost) return Ending::kWhole;
      return unless(step.rule.apply(registers_, *stack_), Ending::kNoRule);
    case Kind::kSized:
      emit_own_frame();
      if (step.blob->kind == BlobKind::kDeoptimization) {
        // Once it has put interpreter frames in its caller's place, they are empty until its last call returns.
        const bool left = leave_sized(*stack_, registers_.sp(), step.frame_size);
        const hotspot::Blob* caller = left ? code_->blob_at(registers_.pc) : nullptr;
        return unless(caller != nullptr && caller->kind == BlobKind::kCompiled, Ending::kDeoptimizing);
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
    case Kind::kByPath: {
      const bool deoptimizes = step.blob != nullptr && step.blob->kind == BlobKind::kDeoptimization;
      return unless(leave_by_path(step), deoptimizes ? Ending::kDeoptimizing : Ending::kNoRule);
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

bool Walker::leave_deoptimized(const Step& step) {
  const uint64_t pc = stack_->word(registers_.sp() + step.blob->original_pc_offset).value_or(0);
  if (pc <= step.blob->code_start || pc >= step.blob->code_end) return false;
  registers_.pc = pc;
  emit_own_frame();
  return leave_sized(*stack_, registers_.sp(), step.frame_size);
}

// The caller's stack pointer has a slot of its own, since locals and adapters extend the caller's frame.
template <typename Stack>
bool Walker::leave_interpreted(const Stack& stack, uint64_t frame_pointer, bool is_finished) {
  if (frame_pointer % 8 != 0 || (is_finished && frame_pointer < registers_.sp())) return false;
  const uint64_t caller_sp = stack.word(frame_pointer - kSenderSpSlot).value_or(0);
  InterpretedFrame frame{.method = stack.word(frame_pointer - kMethodSlot).value_or(0)};
  if (frame.method == 0 || caller_sp - frame_pointer > kMaxLocalsSize) return false;
  if (is_finished && code_->jvm() != nullptr) {
    const uint64_t slots = frame_pointer + (code_->jvm()->version() < kFirstVersionWithMirrorSlot ? 8 : 0);
    frame.pool_cache = stack.word(slots - kPoolCacheSlot).value_or(0);
    frame.saved_bcp = stack.word(slots - kBcpSlot).value_or(0);
    frame.live_bcp = registers_.interrupted ? registers_[arch::kR13] : 0;
  }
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

  // A compiled method's own stubs are entered from that method: by a call, or with an exception, in its frame.
  if (blob != nullptr && blob->kind == BlobKind::kCompiled && own.pc >= blob->stubs_start &&
      path.exit == Exit::kJumpOut) {
    const uint64_t top = replay_.word(exit_sp).value_or(0);
    if (top > blob->code_start && top < blob->code_end) return follow_exit(path, blob);
    emit_own_frame();
    return leave_sized(*stack_, own.sp(), frame_size);
  }
  if (blob != nullptr && blob->kind == BlobKind::kSignatureHandler) {
    chain_->push_back(namer_->marker("[native signature handler]"));
  } else {
    emit_own_frame();
  }
  if (path.exit == Exit::kGoal) return leave_sized(replay_, exit_sp, frame_size);
  const bool is_stub = blob != nullptr && blob->kind == BlobKind::kStub;
  if (follow_exit(path, blob)) return true;
  // A blob's frame size holds at its calls.
  if (!own.interrupted && frame_size != 0 && is_return_address(stack_->word(own.sp() + frame_size - 8))) {
    return leave_sized(*stack_, own.sp(), frame_size);
  }
  // Thawing a virtual thread is the one thing that moves the stack pointer by an amount that no path can tell.
  return exit_sp == 0 && (is_stub || frame_size != 0) && cross_to_carrier();
}

// An exception handler, as opposed to a method's entry.
bool Walker::resumes_compiled_code(uint64_t target) {
  const hotspot::Blob* blob = code_->blob_at(target);
  return blob != nullptr && blob->kind == BlobKind::kCompiled && target > blob->frame_complete &&
         target < blob->stubs_start;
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
  if (path.exit == Exit::kRegisterJump && kind == BlobKind::kStub && resumes_compiled_code(exit[path.jump_register])) {
    go_to(exit[path.jump_register], exit.sp(), exit[kRbp]);
    return registers_.interrupted = true;
  }
  if (path.exit == Exit::kRegisterJump) {
    // The interpreter returns through a register. An exception goes to its handler with the throwing pc in rdx.
    const bool pops_target = (path.popped & arch::set_of(path.jump_register)) != 0;
    if ((kind == BlobKind::kInterpreter || pops_target) && arrive(exit[path.jump_register], exit.sp())) return true;
    const bool may_throw = kind == BlobKind::kStub || (path.popped & arch::set_of(arch::kRdx)) != 0;
    if (may_throw && arrive(exit[arch::kRdx], exit.sp())) return true;
    if (kind == BlobKind::kInterpreter) return false;
    // C1's exception stubs will overwrite their return address with a handler's that is not yet known.
    if (pops_target && exit[path.jump_register] == 0 && arrive(stack_->word(exit.sp() - 8), exit.sp())) return true;
  }
  // Any other jump is a tail call. An adapter has made room for arguments, and keeps the caller's sp in r13.
  const uint64_t sender_sp = exit[arch::kR13];
  const bool extends =
      kind == BlobKind::kAdapter && path.exit != Exit::kJumpOut && sender_sp - exit.sp() < kMaxLocalsSize;
  const std::optional<uint64_t> pc = replay_.word(exit.sp());
  return arrive(pc ? pc : stack_->word(exit.sp()), extends ? sender_sp : exit.sp() + 8);
}

// The carrier's frames start with Continuation.run, which called enterSpecial.
bool Walker::returns_from_continuation(uint64_t slot) {
  const hotspot::Jvm& jvm = *code_->jvm();
  const uint64_t pc = stack_->word(slot).value_or(0);
  if (!jvm.in_code_cache(pc)) return false;
  const Step::Kind kind = code_->step_at(pc, false).kind;
  if (kind == Step::Kind::kInterpreted) {
    const uint64_t frame_pointer = stack_->word(slot - 8).value_or(0);
    return frame_pointer > slot && is_method(jvm, stack_->word(frame_pointer - kMethodSlot).value_or(0), "run");
  }
  if (kind != Step::Kind::kSized) return false;
  const hotspot::Blob* callee = code_->blob_at(direct_callee(jvm.memory(), pc));
  return callee != nullptr && callee->kind == BlobKind::kNativeWrapper &&
         is_method(jvm, callee->method, "enterSpecial");
}

bool Walker::cross_to_carrier() {
  if (code_->jvm() == nullptr || code_->jvm()->version() < kFirstVersionWithVirtualThreads) return false;
  const uint64_t start = align_up(registers_.sp(), 8);
  for (uint64_t slot = start + 8; slot < start + kMaxDistanceToCarrier && stack_->word(slot); slot += 8) {
    if (!returns_from_continuation(slot)) continue;
    chain_->push_back(namer_->marker("[virtual thread: frames on the heap]"));
    return go_to(stack_->word(slot), slot + 8, stack_->word(slot - 8));
  }
  return false;
}

}  // namespace jitprof::unwind
