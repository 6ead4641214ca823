#include "hotspot/vm_counters.h"

#include <algorithm>

#include "hotspot/vm_flags.h"

namespace jitprof::hotspot {
namespace {

constexpr uint64_t kMaxCounters = 4096;

}  // namespace

uint64_t find_counter(const Jvm& jvm, std::string_view name) {
  Memory& memory = jvm.memory();
  const VmLayout& vm = jvm.layout();
  const uint64_t counters = memory.static_field(vm.perf_data);
  if (counters == 0) return 0;
  uint64_t counter = counters + memory.field(counters, vm.counters_first);
  for (uint64_t left = std::min(memory.field(counters, vm.counters_count), kMaxCounters); left > 0; --left) {
    if (jvm.text_at(counter + memory.field(counter, vm.counter_name_offset)) == name) {
      return counter + memory.field(counter, vm.counter_data_offset);
    }
    counter += memory.field(counter, vm.counter_size);
  }
  return 0;
}

// Collector 0 is the young one, 1 the full one, and 2 counts the pauses of concurrent cycles.
FreeingCounter::FreeingCounter(const Jvm& jvm)
    : java_heap_(jvm.layout().java_heap), collections_(jvm.layout().heap_collections) {
  const uint64_t full = find_counter(jvm, "sun.gc.collector.1.invocations");
  const uint64_t concurrent = find_counter(jvm, "sun.gc.collector.2.invocations");
  // JDK 8's G1 unloads classes in its remark pause, which it counts only as a safepoint.
  const bool hides_remark = concurrent == 0 && is_flag_on(jvm.memory(), jvm.layout(), "UseG1GC");
  counters_ = hides_remark ? std::vector{find_counter(jvm, "sun.rt.safepoints")} : std::vector{full, concurrent};
  std::erase(counters_, 0);
}

uint64_t FreeingCounter::read(Memory& uncached) const {
  if (counters_.empty()) return uncached.field(uncached.static_field(java_heap_), collections_);
  uint64_t sum = 0;
  for (const uint64_t counter : counters_) sum += uncached.value(counter);
  return sum;
}

}  // namespace jitprof::hotspot
