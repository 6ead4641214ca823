#include "symbols/jit_frames.h"

#include <algorithm>
#include <utility>

#include "symbols/names.h"

namespace jitprof::symbols {
namespace {

FrameKind kind_of(const JitCode& code) {
  if (code.details == nullptr) return FrameKind::kCompiled;
  switch (code.details->kind) {
    case jitdump::CodeKind::kStub:
      return FrameKind::kStub;
    case jitdump::CodeKind::kNativeWrapper:
      return FrameKind::kJniWrapper;
    case jitdump::CodeKind::kInterpreted:
      return FrameKind::kInterpreted;
    case jitdump::CodeKind::kMarker:
      return FrameKind::kMarker;
    case jitdump::CodeKind::kCompiled:
      if (code.details->tier >= 1 && code.details->tier <= 3) return FrameKind::kC1;
      if (code.details->tier == 4) return FrameKind::kC2;
  }
  return FrameKind::kCompiled;
}

}  // namespace

FrameId JitFrames::method_frame(const JitCode& code, uint32_t method, uint32_t line, uint8_t marks) {
  const jitdump::Method& named = code.dump->side()->methods[method];
  const bool is_coarse = (code.details->flags & jitdump::kCoarseScopes) != 0;
  const auto [entry, is_new] = method_frames_.try_emplace(&named);
  Frame frame = is_new ? Frame{named.name, named.signature, kJitLibrary, wants_lines_ ? named.source : ""}
                       : frames_[entry->second];
  frame.line = wants_lines_ ? line : 0;
  frame.kind = kind_of(code);
  frame.marks = marks | (is_coarse ? kCoarse : 0);
  if (!is_new) return frames_.intern_with_own_text(frame);
  code.dump->count_read();
  return entry->second = frames_.intern(frame);
}

FrameId JitFrames::load_frame(const JitCode& code, uint32_t offset) {
  code.dump->count_read();
  const FunctionName function = parse_symbol(code.load->name);
  const FrameKind kind = kind_of(code);
  Frame frame{.name = function.name,
              .signature = function.signature,
              .library = kind == FrameKind::kMarker ? "" : kJitLibrary,
              .kind = kind};
  if (kind == FrameKind::kMarker && frame.name == jitdump::kSystemTimeFrame) {
    frame = {.name = frame.name, .library = kKernelLibrary, .kind = FrameKind::kKernel};
  }
  if (frame.name.empty()) return frames_.intern_unnamed("no name in the JIT dump", kind, frame.library);
  if (wants_lines_) {
    const auto [entry, is_new] = rows_.try_emplace(&code);
    std::vector<jitdump::LineRow>& rows = entry->second;
    if (is_new) {
      rows = code.dump->dump().rows_of(*code.load);
      std::ranges::stable_sort(rows, {}, &jitdump::LineRow::address);
    }
    const auto after = std::ranges::upper_bound(rows, code.load->address + offset, {}, &jitdump::LineRow::address);
    if (after != rows.begin()) std::tie(frame.file, frame.line) = std::tie(after[-1].file, after[-1].line);
  }
  return frames_.intern(frame);
}

void JitFrames::append(const JitCode& code, uint32_t offset, std::vector<FrameId>& out) {
  const jitdump::ScopeTable* table = code.dump->scopes_of(code);
  uint32_t next = table == nullptr ? jitdump::kNone : table->scope_at(offset);
  uint8_t leaf_marks = 0;
  if (next != jitdump::kNone && repairs_scopes_ && ScopeRepair::applies_to(code)) {
    const uint32_t repaired = repairs_.try_emplace(&code, code, *table).first->second.scope_at(offset);
    if (std::exchange(next, repaired) != repaired) leaf_marks = kRepaired;
  }
  if (next == jitdump::kNone) {
    const bool has_method = code.details != nullptr && code.details->method != jitdump::kNone;
    out.push_back(has_method ? method_frame(code, code.details->method, 0, 0) : load_frame(code, offset));
  }
  while (next != jitdump::kNone) {
    const jitdump::Scope& scope = table->scopes[next];
    next = scope.caller;
    const uint8_t marks = std::exchange(leaf_marks, 0) | (next != jitdump::kNone ? kInlined : 0);
    out.push_back(method_frame(code, scope.method, scope.line, marks));
  }
}

}  // namespace jitprof::symbols
