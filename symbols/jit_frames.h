#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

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

  /// All that makes a method's frame: the method, its line, kind and marks.
  using MethodKey = std::tuple<const jitdump::Method*, uint32_t, FrameKind, uint8_t>;

  FrameTable& frames_;
  bool wants_lines_;
  /// Spares hashing the names again for each instruction.
  boost::unordered_flat_map<MethodKey, FrameId> method_frames_;
  /// The dump's own lines, for code that has no scopes.
  boost::unordered_flat_map<const JitCode*, std::vector<jitdump::LineRow>> rows_;
};

}  // namespace jitprof::symbols
