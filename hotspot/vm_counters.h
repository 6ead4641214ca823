#pragma once

#include "hotspot/jvm.h"

namespace jitprof::hotspot {

/// Changes no later than the start of any collection that can unload classes or free compiled code, and seldom
/// otherwise.
class FreeingCounter {
 public:
  explicit FreeingCounter(const Jvm& jvm);

  uint64_t read(Memory& uncached) const;

 private:
  std::vector<Field> counters_;
};

}  // namespace jitprof::hotspot
