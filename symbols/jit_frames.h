#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "symbols/frame.h"
#include "symbols/scope_repair.h"

namespace jitprof::symbols {

/// Names the instructions of JIT code.
class JitFrames {
 public:
  JitFrames(FrameTable& frames, Lines lines, Scopes scopes)
      : frames_(frames), wants_lines_(lines != Lines::kNone), repairs_scopes_(scopes == Scopes::kRepaired) {}

  /// Appends at least one frame, innermost first.
  void append(const JitCode& code, uint32_t offset, std::vector<FrameId>& out);

 private:
  FrameId method_frame(const JitCode& code, uint32_t method, uint32_t line, uint8_t marks);
  FrameId load_frame(const JitCode& code, uint32_t offset);

  FrameTable& frames_;
  bool wants_lines_;
  bool repairs_scopes_;
  boost::unordered_flat_map<const JitCode*, ScopeRepair> repairs_;
  /// Some frame of each method, which spares hashing its names again for each instruction.
  boost::unordered_flat_map<const jitdump::Method*, FrameId> method_frames_;
  /// The dump's own lines, for code that has no scopes.
  boost::unordered_flat_map<const JitCode*, std::vector<jitdump::LineRow>> rows_;
};

}  // namespace jitprof::symbols
