#include "gate/launch_log.h"

#include "base/json_file.h"

namespace jitprof::gate {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Window, benchmark, start_ns, end_ns, cpu_ns, work)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LaunchLog, event_id, pair, windows, does_fixed_work, runs_by_clock)

namespace {

constexpr int kVersion = 1;

std::string path_of(const std::string& recording) { return jit_folder_of(recording) + "/launch.json"; }

}  // namespace

void write_launch_log(const std::string& recording, const LaunchLog& log) {
  write_versioned_json(path_of(recording), kVersion, log);
}

std::optional<LaunchLog> read_launch_log(const std::string& recording) {
  return read_versioned_json<LaunchLog>(path_of(recording), kVersion, "Restore it, or run the gate again.");
}

}  // namespace jitprof::gate
