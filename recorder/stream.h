#pragma once

// The recorder is a pipeline: sources, then time order, then stages that end in the writer.

#include <vector>

#include "perfdata/records.h"

namespace jitprof::recorder {

class Stage {
 public:
  virtual ~Stage() = default;
  virtual void on_sample(uint32_t event, const perfdata::Sample& sample) = 0;
  /// A sample whose innermost frame is no code, but `label`.
  virtual void on_labelled_sample(uint32_t event, const perfdata::Sample& sample, std::string_view /*label*/) {
    on_sample(event, sample);
  }
  /// Any other record, in the kernel's format.
  virtual void on_record(Bytes record) = 0;
  /// A JVM's pause for garbage collection, which perf.data has no record for.
  virtual void on_pause(uint32_t /*pid*/, uint64_t /*start*/, uint64_t /*duration*/) {}
};

/// Yields samples and records, oldest first.
class Source {
 public:
  virtual ~Source() = default;
  /// The time of the oldest one; nullopt if there is none now.
  virtual std::optional<uint64_t> front_time() = 0;
  /// Hands on the one whose time was just given, and drops it.
  virtual void deliver_front(Stage& stage) = 0;
};

/// Delivers all that the sources hold up to the time `until`, in time order.
///
/// If `until` was read from the clock before the call, no record is seen before one that it depends on: the kernel
/// publishes a mapping before the code in it can run, and a fork before the child does.
inline void merge_by_time(const std::vector<Source*>& sources, uint64_t until, Stage& stage) {
  struct Head {
    uint64_t time;
    Source* source;
  };
  const auto later = [](const Head& left, const Head& right) { return left.time > right.time; };
  std::vector<Head> heads;
  const auto look_at = [&](Source* source) {
    if (const std::optional<uint64_t> time = source->front_time(); time && *time <= until) {
      heads.push_back({*time, source});
      std::ranges::push_heap(heads, later);
    }
  };
  for (Source* source : sources) look_at(source);
  while (!heads.empty()) {
    std::ranges::pop_heap(heads, later);
    Source* source = heads.back().source;
    heads.pop_back();
    source->deliver_front(stage);
    look_at(source);
  }
}

}  // namespace jitprof::recorder
