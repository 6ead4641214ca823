#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace jitprof::recorder {

struct CpuTime {
  uint64_t user_ns = 0;
  uint64_t system_ns = 0;

  uint64_t total_ns() const { return user_ns + system_ns; }
  CpuTime operator+(const CpuTime& other) const { return {user_ns + other.user_ns, system_ns + other.system_ns}; }
};

/// Includes the children that the process has waited for. Nullopt once it has ended.
std::optional<CpuTime> cpu_time_of(uint32_t pid);

/// Nullopt once the process has ended.
std::optional<pid_t> parent_of(uint32_t pid);

}  // namespace jitprof::recorder
