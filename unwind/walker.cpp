#include "unwind/walker.h"

namespace jitprof::unwind {

bool is_full_copy(size_t size, size_t requested_size) {
  // The kernel shortens the copy to what the record's 16-bit size leaves after a kernel callchain.
  constexpr size_t kKernelChainAllowance = 1536;
  return size >= std::min(requested_size, perfdata::kMaxRecordSize - kKernelChainAllowance);
}

std::string_view root_of(Ending ending, bool copy_was_full) {
  if (ending == Ending::kCopyEnded) {
    return copy_was_full ? "[incomplete: stack too deep]" : "[incomplete: stack page not in memory]";
  }
  if (ending == Ending::kDeoptimizing) return "[incomplete: deoptimizing]";
  return ending == Ending::kUnknownCode ? "[incomplete: caller not found]" : "[incomplete: no unwind rule]";
}

// What is known of an address can be out of date, since unloads are reported late. Code is checked against the JVM
// whenever a new address in it is met, and after a walk that failed or that no report of unloads protects.
Ending Walker::walk(CodeMap& code, FrameNamer& namer, const Registers& registers, const StackCopy& stack,
                    std::vector<uint64_t>& chain) {
  code_ = &code;
  namer_ = &namer;
  stack_ = &stack;
  chain_ = &chain;
  chain_start_ = chain.size();
  const size_t forgotten_before = code.forgotten_count();
  const Ending ending = walk_once(registers);
  if (ending == Ending::kWhole && code.is_told_of_unloads()) return ending;
  code.forget_if_replaced(registers_.pc);
  for (const uint64_t pc : std::span(chain).subspan(chain_start_)) code.forget_if_replaced(pc);
  return code.forgotten_count() != forgotten_before ? walk_once(registers) : ending;
}

Ending Walker::walk_once(const Registers& start) {
  chain_->resize(chain_start_);
  registers_ = start;
  used_frame_pointers_ = false;
  innermost_interpreted_.reset();
  for (size_t steps = 0; steps < kMaxFrames; ++steps) {
    const uint64_t sp = registers_.sp();
    const bool was_interrupted = registers_.interrupted;
    const std::optional<Ending> ending = leave_frame(code_->step_at(registers_.pc, registers_.interrupted));
    if (ending == Ending::kWhole) return *ending;
    if (ending) return stack_->wanted() != 0 ? Ending::kCopyEnded : *ending;
    // Interrupted code may hold its return address in a register, or be about to make room for arguments.
    if (registers_.sp() <= sp && !was_interrupted) break;
  }
  return Ending::kNoRule;
}

// Readers take the first address as it is, and one off each of the others.
void Walker::emit_own_frame() {
  const bool is_first = chain_->size() == chain_start_;
  chain_->push_back(registers_.pc + (registers_.interrupted ? 1 : 0) - (is_first ? 1 : 0));
}

bool Walker::is_return_address(std::optional<uint64_t> pc) {
  return pc && code_->step_at(*pc, false).kind != Step::Kind::kInvalid;
}

}  // namespace jitprof::unwind
