#include "report/flame_pauses.h"

#include "jitdump/gc_pauses.h"
#include "profile/machines.h"

namespace jitprof::report {

// Meeting the recordings in the order in which they were loaded gives each the machine that it had then.
void add_pauses(perfdata::Recordings recordings, const profile::Profile& profile, FlameTimeline& timeline) {
  profile::Profile hosts;
  profile::Machines machines;
  for (const profile::DatedRecording& dated : profile::in_order_of_time(recordings, hosts)) {
    const perfdata::Recording& recording = *dated.recording;
    const profile::Machine machine = machines.of(recording, hosts);
    const jitdump::GcPauses pauses =
        jitdump::read_pauses_of(jit_folder_of(recording.path()), recording.events().front().ids);
    for (const jitdump::GcPauses::Jvm& jvm : pauses.jvms) {
      const auto is_its = [&](const profile::Thread& thread) {
        return thread.pid == jvm.pid && thread.host == machine.host;
      };
      if (std::ranges::none_of(profile.threads, is_its)) continue;
      for (size_t i = 0; i < jvm.starts.size(); ++i) {
        timeline.pauses.timed.push_back({jvm.starts[i] + machine.time_shift, jvm.durations[i]});
      }
      timeline.pauses.untimed_count += jvm.untimed_count;
      timeline.pauses.untimed_ns += jvm.untimed_ns;
    }
  }
}

}  // namespace jitprof::report
