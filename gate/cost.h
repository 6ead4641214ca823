#pragma once

#include <cstdint>
#include <string_view>

namespace jitprof::gate {

/// What the gate judges. All but CPU time is what the samples add up to.
enum class Cost : uint8_t { kCpuTime, kBytes, kWaiting, kElapsedTime };

constexpr std::string_view name_of(Cost cost) {
  if (cost == Cost::kCpuTime) return "CPU time";
  if (cost == Cost::kBytes) return "heap memory";
  return cost == Cost::kWaiting ? "waiting time" : "elapsed time";
}

}  // namespace jitprof::gate
