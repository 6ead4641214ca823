#include "gate/recorded_launch.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "jitdump/summary.h"
#include "profile/load.h"

namespace jitprof::gate {
namespace {

std::string source_of(const perfdata::Recording& recording) {
  if (recording.events().size() != 1) {
    throw Error(fmt::format("{} has {} events", recording.path(), recording.events().size()),
                "Record one event for the gate.");
  }
  const perfdata::Event& event = recording.events().front();
  const bool is_ours = recording.features().version.starts_with("jitprof");
  const bool has_stacks = (event.attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
  return fmt::format("{} {} stacks from {}", event.name, has_stacks ? "with" : "without",
                     is_ours ? "jitprof" : "another recorder");
}

std::string jvms_of(const perfdata::Features& features) {
  std::set<std::string> jvms;
  for (const perfdata::FileBuildId& file : features.build_ids) {
    if (base_name(file.path) != "libjvm.so") continue;
    jvms.insert(
        fmt::format("{} (build {:02x}{:02x}{:02x})", file.path, file.id.data[0], file.id.data[1], file.id.data[2]));
  }
  std::string text;
  for (const std::string& jvm : jvms) text += (text.empty() ? "" : " and ") + jvm;
  return text.empty() ? "unknown" : text;
}

}  // namespace

RecordedLaunch::RecordedLaunch(const std::string& recording_path) : path(recording_path) {
  const perfdata::Recording recording(path);
  const perfdata::Features& features = recording.features();
  source = source_of(recording);
  jvms = jvms_of(features);
  machine = fmt::format("{} (Linux {}, {} CPUs)", features.hostname, features.os_release,
                        features.cpus.value_or(perfdata::CpuCount()).online);
  const auto keep = [this](const profile::TimedSample& sample) { samples.push_back(sample); };
  profile = profile::load(recording, {.names_native_code = false, .on_sample = keep});

  const std::vector<uint64_t>& ids = recording.events().front().ids;
  const jitdump::Summary summary = jitdump::read_summary_of(jit_folder_of(path), ids).value_or(jitdump::Summary());
  kernel_refused = summary.kernel_refused;
  has_unrecorded_work = summary.has_unrecorded_work;
  if (const std::optional<LaunchLog> own_log = read_launch_log(path);
      own_log && own_log->event_id == summary.event_id) {
    log = *own_log;
  } else {
    // The gate writes a log only for a launch that went well, and ends a service by a signal.
    failed = summary.command_status != 0;
    const bool is_empty = samples.empty();
    log.windows = {{.start_ns = is_empty ? 0 : samples.front().time,
                    .end_ns = is_empty ? 0 : samples.back().time + 1,
                    .cpu_ns = summary.user_ns + summary.system_ns}};
  }
  if (profile.events.front().unit == profile::Unit::kCount && summary.user_ns + summary.system_ns == 0) {
    throw Error(fmt::format("{} does not say how much CPU time its command took", path),
                "Record it to its end with jitprof record, or with the event cpu-clock.");
  }
}

}  // namespace jitprof::gate
