#pragma once

#include "base/encoder.h"
#include "perfdata/recording.h"

namespace jitprof::perfdata {

/// One moment on both the CPU's counter and a recording's clock.
struct CounterReading {
  uint64_t cycles = 0;
  uint64_t time = 0;
};

/// The TIME_CONV record: how to get from the CPU's counter to the recording's clock.
struct TimeConversion {
  uint64_t shift = 0;
  uint64_t multiplier = 0;
  uint64_t zero = 0;
  // A counter with fewer than 64 bits wraps, so it is taken relative to a recent value.
  uint64_t recent_cycles = 0;
  uint64_t mask = UINT64_MAX;

  static TimeConversion between(CounterReading first, CounterReading last);
  /// Nullopt if the recording has none that leads to its own clock. It may read the whole recording.
  static std::optional<TimeConversion> of(const Recording& recording);

  uint64_t time_of(uint64_t cycles) const;
  void encode(Encoder& out) const;
};

}  // namespace jitprof::perfdata
