#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitprof::jitdump {

/// The garbage collection pauses of one recording's JVMs. They lie in F.jit/pauses.json, if there are any.
struct GcPauses {
  struct Jvm {
    uint32_t pid = 0;
    /// On the recording's clock, and as many of each.
    std::vector<uint64_t> starts;
    std::vector<uint64_t> durations;
    /// Pauses of which only the sums are known.
    uint64_t untimed_count = 0;
    uint64_t untimed_ns = 0;
  };

  void add(uint32_t pid, uint64_t start, uint64_t duration);
  void add_untimed(uint32_t pid, uint64_t count, uint64_t ns);

  /// As in Summary.
  uint64_t event_id = 0;
  std::vector<Jvm> jvms;
};

std::string pauses_path(const std::string& jit_folder);

void write_pauses(const std::string& jit_folder, const GcPauses& pauses);

/// Empty unless the folder has those of the recording whose first event has these ids. Throws Error if it is damaged.
GcPauses read_pauses_of(const std::string& jit_folder, const std::vector<uint64_t>& event_ids);

}  // namespace jitprof::jitdump
