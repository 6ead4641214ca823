#include "recorder/output/live_objects.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "perfdata/record_encoder.h"
#include "recorder/plan.h"

namespace jitprof::recorder {
namespace {

/// From JDK 16 another thread reports the freed objects, a little after the pause.
constexpr uint64_t kReportDelay = 200 * kNsPerMs;

void forget_all_but_one_before(uint64_t time, std::deque<uint64_t>& collections) {
  while (collections.size() > 1 && collections[1] < time) collections.pop_front();
}

}  // namespace

void LiveObjects::begin(const std::vector<perfdata::Event>& events) {
  event_ = index_of(perfdata::OwnEvent::kLive, events);
  if (event_) attr_ = events[*event_].attr;
}

void LiveObjects::on_sample(uint32_t event, const perfdata::Sample& sample) {
  if (event != event_) return next_.on_sample(event, sample);
  Encoder record;
  perfdata::encode_sample(record, attr_, sample);
  jvms_[sample.pid].samples[sample.address].assign(record.view().begin(), record.view().end());
}

void LiveObjects::on_collection(uint32_t pid, uint64_t time) {
  std::deque<uint64_t>& collections = jvms_[pid].collections;
  collections.push_back(time);
  forget_all_but_one_before(time - kReportDelay, collections);
}

// Garbage that is younger than the latest collection cannot be told from a leak.
void LiveObjects::finish(uint64_t now, std::vector<std::string>& notes) {
  for (auto& [pid, jvm] : jvms_) {
    const uint64_t reported_until = jvm.has_exited ? now : now - kReportDelay;
    forget_all_but_one_before(reported_until, jvm.collections);
    if (jvm.collections.empty() || jvm.collections.front() >= reported_until) {
      if (jvm.samples.empty()) continue;
      notes.push_back(fmt::format(
          "JVM {0} collected no garbage, so no object is known to be alive. Record for longer, or run: jcmd {0} GC.run",
          pid));
      continue;
    }
    for (const auto& [tag, record] : jvm.samples) {
      const perfdata::Sample sample = perfdata::decode_sample(record, attr_).value();
      if (sample.time < jvm.collections.front()) next_.on_sample(*event_, sample);
    }
  }
  jvms_.clear();
}

}  // namespace jitprof::recorder
