#pragma once

#include "hotspot/jvm.h"

namespace jitprof::hotspot {

/// The address of a 64-bit perf counter; 0 under -XX:-UsePerfData, or while it is not yet made.
uint64_t find_counter(const Jvm& jvm, std::string_view name);

/// Changes no later than the start of any collection that can unload classes or free compiled code, and seldom
/// otherwise.
class FreeingCounter {
 public:
  explicit FreeingCounter(const Jvm& jvm);

  uint64_t read(Memory& uncached) const;

 private:
  std::vector<uint64_t> counters_;
  Field java_heap_;
  Field collections_;
};

}  // namespace jitprof::hotspot
