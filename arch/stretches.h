#pragma once

// The shape of a small part of compiled Java code, found without decoding the rest. Offsets count from the code's
// start.

#include <optional>

#include "base/bytes.h"

namespace jitprof::arch {

/// Instructions that usually run in order: a branch forward is taken to fall through, and one backward to close a loop.
struct Stretch {
  uint32_t end = 0;
  /// Where control usually goes next: a jump's target, a loop's top, or `end`. Nowhere after a return.
  std::optional<uint32_t> next;
  /// One of them is a call, or has a safepoint poll right after it.
  bool has_safepoint = false;
};

/// Ends at `limit` at the latest. Nothing if its bytes are not whole instructions.
std::optional<Stretch> stretch_at(Bytes code, uint32_t start, uint32_t limit);

// These three look at a few bytes around an instruction boundary and decode nothing, so true is only very likely.

/// The instruction at `offset` reads or writes a field of the JVM's current thread.
bool uses_thread(Bytes code, uint32_t offset);
/// A direct jump or a return ends at `offset`.
bool follows_jump(Bytes code, uint32_t offset);
/// A poll starts at `offset`, or a call ends there that the JVM can stop in.
bool is_safepoint(Bytes code, uint32_t offset);

}  // namespace jitprof::arch
