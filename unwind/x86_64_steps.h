#pragma once

// Works out the step for a pc in code that has no unwind table.

#include "unwind/code_map.h"

namespace jitprof::unwind {

/// An interpreter frame's Method*, in bytes below its frame pointer.
inline constexpr uint64_t kMethodSlot = 24;
/// clone's `syscall; test; jl; jz; ret`.
inline constexpr uint64_t kCloneTailSize = 10;

struct CodePoint {
  hotspot::Memory& memory;
  uint64_t pc;
  bool interrupted;
};

using KnownPath = std::function<const arch::ExitPath*(uint64_t)>;

Step step_in_blob(const CodePoint& point, hotspot::Jvm& jvm, const hotspot::Blob& blob, const KnownPath& known_path);

/// What a JVM's dump tells of a piece of code: for a method, the frame size that its prologue shows.
hotspot::Blob blob_of_dumped_code(hotspot::BlobKind kind, uint64_t start, Bytes code);
Step step_in_dumped_code(const CodePoint& point, const hotspot::Blob& blob);

/// Assembly in a library that lies from `start` to `end`.
Step step_in_bare_code(const CodePoint& point, uint64_t start, uint64_t end);

/// Where the direct call before `return_address` goes; 0 if there is none.
uint64_t direct_callee(hotspot::Memory& memory, uint64_t return_address);

}  // namespace jitprof::unwind
