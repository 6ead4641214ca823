// The Walker's members that get from a virtual thread's frames to its carrier's.

#include "unwind/walker.h"
#include "unwind/x86_64_steps.h"

namespace jitprof::unwind {
namespace {

constexpr int kFirstVersionWithVirtualThreads = 19;

}  // namespace

// Only a yes is kept, since a call goes to a stub until it has first run.
bool Walker::returns_from_enter_special(uint64_t pc) {
  const Step& step = code_->step_at(pc, false);
  if (step.kind != Step::Kind::kSized || step.follows_enter_special) return step.follows_enter_special;
  hotspot::Jvm& jvm = *code_->jvm();
  const hotspot::Blob* callee = code_->blob_at(direct_callee(jvm.memory(), pc));
  if (callee == nullptr || callee->kind != hotspot::BlobKind::kNativeWrapper) return false;
  if (!code_->continuation_methods().is_enter_special(jvm, callee->method)) return false;
  return code_->step_at(pc, false).follows_enter_special = true;
}

// The carrier's frames start with Continuation.run, which called enterSpecial.
bool Walker::returns_from_continuation(uint64_t slot) {
  const uint64_t pc = stack_->word(slot).value_or(0);
  if (!code_->jvm()->in_code_cache(pc)) return false;
  const Step& step = code_->step_at(pc, false);
  if (step.kind == Step::Kind::kInterpreted) {
    const uint64_t frame_pointer = stack_->word(slot - 8).value_or(0);
    return frame_pointer > slot &&
           code_->continuation_methods().is_run(*code_->jvm(), stack_->word(frame_pointer - kMethodSlot).value_or(0));
  }
  if (step.kind != Step::Kind::kDeoptimized) return returns_from_enter_special(pc);
  return returns_from_enter_special(stack_->word(slot + 8 + step.blob->original_pc_offset).value_or(0));
}

// In between lie stack arguments and the ContinuationEntry. A thaw also makes room there for all that it may copy back.
bool Walker::cross_to_carrier() {
  if (code_->jvm() == nullptr || code_->jvm()->version() < kFirstVersionWithVirtualThreads) return false;
  const uint64_t start = align_up(registers_.sp(), 8);
  for (uint64_t slot = start + 8; stack_->word(slot); slot += 8) {
    if (!returns_from_continuation(slot)) continue;
    chain_->push_back(namer_->marker("[virtual thread: frames on the heap]"));
    return go_to(stack_->word(slot), slot + 8, stack_->word(slot - 8));
  }
  return false;
}

}  // namespace jitprof::unwind
