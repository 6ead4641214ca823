#pragma once

#include <unordered_map>

#include "symbols/frame.h"
#include "symbols/jit_dump.h"

namespace jitprof::symbols {

/// Names the instructions of JIT code.
class JitFrames {
 public:
  JitFrames(FrameTable& frames, Lines lines) : frames_(frames), wants_lines_(lines != Lines::kNone) {}

  /// Appends at least one frame, innermost first.
  void append(const JitCode& code, uint32_t offset, std::vector<FrameId>& out);

 private:
  FrameId method_frame(const JitCode& code, uint32_t method, uint32_t line, bool is_inlined);
  FrameId load_frame(const JitCode& code, uint32_t offset);

  FrameTable& frames_;
  bool wants_lines_;
  /// The dump's own lines, for code that has no scopes.
  std::unordered_map<const JitCode*, std::vector<jitdump::LineRow>> rows_;
};

}  // namespace jitprof::symbols
