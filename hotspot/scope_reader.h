#pragma once

#include "hotspot/jvm.h"

namespace jitprof::hotspot {

struct CompiledScope {
  uint32_t caller;  ///< the index of an earlier scope, or UINT32_MAX
  uint64_t method;  ///< a Method*
  int32_t bci;
};

struct CompiledRange {
  uint32_t end;  ///< from Blob::code_start; exclusive and ascending
  uint32_t scope;
};

/// Which inlined methods each byte of an nmethod belongs to: what JVMTI would tell an agent.
struct CompiledScopes {
  std::vector<CompiledScope> scopes;
  std::vector<CompiledRange> ranges;
  uint8_t tier = 0;
  bool is_osr = false;
  /// The compiler kept scopes only at calls and safepoints.
  bool is_coarse = false;
};

/// A native wrapper has no scopes. Nullopt if the blob is no nmethod, or has been freed since it was read.
std::optional<CompiledScopes> read_scopes(const Jvm& jvm, const Blob& blob);

}  // namespace jitprof::hotspot
