#pragma once

// Where and when recordings were made.

#include "perfdata/recording.h"
#include "profile/profile.h"

namespace jitprof::profile {

/// One boot of one host, within which a pid means one process and times are on one clock.
struct Machine {
  uint32_t host = 0;        ///< in Profile::hosts
  uint64_t time_shift = 0;  ///< added to its times, modulo 2^64, to put them on the profile's clock
};

class Machines {
 public:
  /// Adds a host to the profile if the recording's is new.
  Machine of(const perfdata::Recording& recording, Profile& profile);

 private:
  struct Boot {
    std::string hostname;
    std::optional<uint64_t> wall_offset;
    Machine machine;
  };

  std::vector<Boot> boots_;
};

struct DatedRecording {
  const perfdata::Recording* recording = nullptr;
  uint64_t start = 0;  ///< of its first sample, on its own clock; 0 if it has none
};

/// Oldest first, by the wall clock. Of two copies of one recording, such as one before and one after inject, only one
/// is kept, and a note says so. Throws Error.
std::vector<DatedRecording> in_order_of_time(perfdata::Recordings recordings, Profile& profile);

}  // namespace jitprof::profile
