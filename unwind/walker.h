#pragma once

#include "unwind/code_map.h"
#include "unwind/x86_64_replay.h"

namespace jitprof::unwind {

/// How a walk ended.
enum class Ending : uint8_t {
  kWhole,
  kCopyEnded,
  kUnknownCode,  ///< at an address that holds no code, or none that can be read
  kNoRule,       ///< in code that could not be left
  kDeoptimizing,
};

/// Whether the kernel copied as much of the stack as it was asked to.
bool is_full_copy(size_t size, size_t requested_size);
/// The root "[incomplete: CAUSE]" of a stack that is not whole.
std::string_view root_of(Ending ending, bool copy_was_full);

/// What an interpreter frame holds. `pool_cache` and both bytecode pointers are 0 while it is being built.
struct InterpretedFrame {
  uint64_t method = 0;
  uint64_t pool_cache = 0;
  uint64_t saved_bcp = 0;
  /// The running method's newer position, if this register's value lies in its bytecodes.
  uint64_t live_bcp = 0;
};

/// Gives addresses to frames that have no machine code of their own.
class FrameNamer {
 public:
  virtual uint64_t interpreted(const InterpretedFrame& frame) = 0;
  virtual uint64_t marker(std::string_view name) = 0;

 protected:
  ~FrameNamer() = default;
};

/// Turns registers and stack bytes into a callchain. It trusts neither, and ends on any input.
class Walker {
 public:
  /// A copy holds fewer, at 16 bytes a frame. This stops a walk that garbage sends in circles.
  static constexpr size_t kMaxFrames = 5000;

  /// Appends the frames to `chain`, leaf first, by perf's convention: all but the first are return addresses.
  Ending walk(CodeMap& code, FrameNamer& namer, const Registers& registers, const StackCopy& stack,
              std::vector<uint64_t>& chain);

  /// Whether the latest walk had to trust frame pointers somewhere.
  bool used_frame_pointers() const { return used_frame_pointers_; }

  struct InterpreterVisit {
    size_t position;  ///< in the chain
    uint64_t pc;
    uint64_t method;
  };
  /// Of the latest walk.
  const std::optional<InterpreterVisit>& innermost_interpreted() const { return innermost_interpreted_; }

 private:
  Ending walk_once(const Registers& start);
  /// Nullopt to go on.
  std::optional<Ending> leave_frame(const Step& step);

  void emit_own_frame();
  bool go_to(std::optional<uint64_t> pc, uint64_t sp, std::optional<uint64_t> frame_pointer);
  bool is_return_address(std::optional<uint64_t> pc);

  template <typename Stack>
  bool leave_sized(const Stack& stack, uint64_t sp, uint32_t frame_size);
  template <typename Stack>
  bool leave_interpreted(const Stack& stack, uint64_t frame_pointer, bool is_finished);
  bool leave_deoptimized(const Step& step);
  bool leave_by_frame_pointer();
  bool leave_by_path(const Step& step);
  bool is_in_compiled_code();
  bool resume_at_handler(uint64_t target, uint64_t sp, uint64_t frame_pointer);
  bool follow_exit(const arch::ExitPath& path, const hotspot::Blob* blob);

  // Virtual threads.
  bool cross_to_carrier();
  bool returns_from_continuation(uint64_t slot);
  bool returns_from_enter_special(uint64_t pc);

  CodeMap* code_ = nullptr;
  FrameNamer* namer_ = nullptr;
  const StackCopy* stack_ = nullptr;
  std::vector<uint64_t>* chain_ = nullptr;
  size_t chain_start_ = 0;
  Registers registers_;
  Replay replay_;
  bool used_frame_pointers_ = false;
  std::optional<InterpreterVisit> innermost_interpreted_;
};

}  // namespace jitprof::unwind
