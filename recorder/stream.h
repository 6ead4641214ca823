#pragma once

// The recorder is a pipeline: sources, then time order, then stages that end in the writer.

#include <vector>

#include "perfdata/records.h"

namespace jitprof::recorder {

/// Yields records in the kernel's format, oldest first.
class Source {
 public:
  virtual ~Source() = default;

  /// Empty if there is none now. Valid until pop().
  virtual Bytes front() = 0;
  virtual void pop() = 0;
};

class Stage {
 public:
  virtual ~Stage() = default;

  virtual void on_sample(uint32_t event, const perfdata::Sample& sample) = 0;
  /// Any other record.
  virtual void on_record(Bytes record) = 0;
};

/// Calls `visit(record)` for all that the sources hold up to the time `until`, in time order.
///
/// If `until` was read from the clock before the call, no record is seen before one that it depends on: the kernel
/// publishes a mapping before the code in it can run, and a fork before the child does.
template <typename Visitor>
void merge_by_time(const std::vector<Source*>& sources, const perf_event_attr& attr, uint64_t until, Visitor visit) {
  struct Head {
    uint64_t time;
    Source* source;
  };
  const auto later = [](const Head& left, const Head& right) { return left.time > right.time; };
  std::vector<Head> heads;
  const auto look_at = [&](Source* source) {
    const Bytes record = source->front();
    if (record.empty()) return;
    if (const uint64_t time = perfdata::time_of(record, attr); time <= until) {
      heads.push_back({time, source});
      std::ranges::push_heap(heads, later);
    }
  };
  for (Source* source : sources) look_at(source);
  while (!heads.empty()) {
    std::ranges::pop_heap(heads, later);
    Source* source = heads.back().source;
    heads.pop_back();
    visit(source->front());
    source->pop();
    look_at(source);
  }
}

}  // namespace jitprof::recorder
