#pragma once

#include <deque>
#include <map>

#include "perfdata/metadata.h"
#include "recorder/stream.h"

namespace jitprof::recorder {

/// The stage that holds back the walked samples of the event `live` until the recording ends, and then passes on
/// those whose objects a collection has spared. Such a sample has its object's tag as its address.
class LiveObjects final : public Stage {
 public:
  explicit LiveObjects(Stage& next) : next_(next) {}

  void begin(const std::vector<perfdata::Event>& events);
  /// Its samples will then come out of time order.
  bool is_on() const { return event_.has_value(); }

  void on_sample(uint32_t event, const perfdata::Sample& sample) override;
  void on_record(Bytes record) override { next_.on_record(record); }

  void on_freed(uint32_t pid, uint64_t tag) { jvms_[pid].samples.erase(tag); }
  void on_collection(uint32_t pid, uint64_t time);
  /// The JVM has reported all that it freed.
  void on_exit(uint32_t pid) { jvms_[pid].has_exited = true; }

  void finish(uint64_t now, std::vector<std::string>& notes);

 private:
  struct Jvm {
    std::map<uint64_t, std::vector<uint8_t>> samples;  ///< encoded, by tag
    /// When the latest ended. Only the first may be older than kReportDelay.
    std::deque<uint64_t> collections;
    bool has_exited = false;
  };

  Stage& next_;
  std::optional<uint32_t> event_;
  perf_event_attr attr_{};
  std::map<uint32_t, Jvm> jvms_;
};

}  // namespace jitprof::recorder
