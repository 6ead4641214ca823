#pragma once

#include <cstdint>
#include <span>

#include "base/pod_vector.h"

namespace jitprof::agent {

/// What decides whether a load of the dump goes into the next generation.
struct WrittenCode {
  static constexpr uint64_t kNever = UINT64_MAX;

  uint64_t address = 0;
  uint64_t reported_at = 0;
  uint64_t unloaded_at = kNever;
  /// When it was unloaded or written over, but not before its report.
  uint64_t gone_at = kNever;
  uint32_t size = 0;
  uint32_t bytes_in_files = 0;
  bool is_stub = false;
};

/// Dates the end of code that has no unload, as readers do: by the first later code at any of its addresses.
/// False if memory runs out, as below.
bool date_replaced_code(std::span<WrittenCode> code);

/// Finds the time from which all code can be kept, or 0 for all time. Code that is gone may fill what live code leaves
/// of `room`, and gets `least_history` anyway.
bool find_horizon(std::span<const WrittenCode> code, uint64_t room, uint64_t least_history, uint64_t& horizon);

}  // namespace jitprof::agent
