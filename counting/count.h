#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace jitprof::counting {

/// Whose counts are told apart. The first four are profile::Activity's.
enum Part : uint8_t { kApplication, kCollector, kCompiler, kOtherVm, kOutsideJvm, kPartCount };

template <typename Number>
using ByPart = std::array<Number, kPartCount>;

/// What one event has counted, over all its threads and CPUs.
struct Count {
  bool is_supported = false;
  /// Scaled up for the time that it waited for a hardware counter.
  double value = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;
  /// Only if a JVM was counted. They add up to the value.
  std::optional<ByPart<double>> parts;
};

/// Of one run or one interval.
struct Reading {
  std::vector<Count> counts;  ///< for each event that was asked for
  uint64_t elapsed_ns = 0;
  uint64_t user_ns = 0;
  uint64_t system_ns = 0;
};

/// What a descriptor gives for the read_format of counting_attr().
struct RawCount {
  uint64_t value = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;

  double scaled() const {
    if (running_ns == enabled_ns) return static_cast<double>(value);
    return running_ns == 0
               ? 0
               : static_cast<double>(value) * static_cast<double>(enabled_ns) / static_cast<double>(running_ns);
  }
};

}  // namespace jitprof::counting
