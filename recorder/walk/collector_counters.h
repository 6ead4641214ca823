#pragma once

#include "hotspot/jvm.h"
#include "jitdump/gc_pauses.h"
#include "recorder/process/process_memory.h"

namespace jitprof::recorder {

/// Finds a JVM's GC pauses with no agent. Its counters hold the times of only each collector's latest pause, and the
/// sums of all.
class CollectorCounters {
 public:
  CollectorCounters(const hotspot::Jvm& jvm, ProcessMemory& memory);

  /// False while the VM is starting, and under -XX:-UsePerfData.
  bool are_ready() const { return are_ready_; }
  /// Adds the pauses that have ended since the previous call.
  void look(uint32_t pid, jitdump::GcPauses& pauses);

 private:
  /// Either the addresses of a collector's counters, or their values. Times are nanoseconds since the VM's start.
  struct Counters {
    uint64_t count = 0;
    uint64_t total = 0;
    uint64_t entry = 0;
    uint64_t exit = 0;
  };
  struct Collector {
    Counters addresses;
    std::optional<Counters> known;
    /// A pause that ends after the known ones does so after this time.
    uint64_t known_at = 0;
  };

  uint64_t value_at(uint64_t address);

  ProcessMemory& memory_;
  std::vector<Collector> collectors_;
  /// The VM's start on our clock.
  uint64_t origin_ = 0;
  bool are_ready_ = false;
};

}  // namespace jitprof::recorder
