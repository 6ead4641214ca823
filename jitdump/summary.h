#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jitprof::jitdump {

/// What the recorder knows and perf.data has no place for. It lies in F.jit/summary.json.
struct Summary {
  /// The first id of the recording's first event. A summary with another id was left by another recording.
  uint64_t event_id = 0;
  /// The command's CPU time, its children included.
  uint64_t user_ns = 0;
  uint64_t system_ns = 0;
  /// 0 if it had not ended.
  int command_status = 0;
  /// The user did not ask to leave the kernel out, but sampling it was refused, so system time has no samples.
  bool kernel_refused = false;
  /// How much of it the agent's timers have sampled nonetheless.
  uint64_t sampled_system_ns = 0;
  /// A daemon that was not sampled worked for the command. A note says which.
  bool has_unrecorded_work = false;
  /// The lines of /proc/kallsyms that the samples need, so that they have names after a reboot too, and at once.
  std::string kernel_symbols;
  /// Sentences for every reader of the recording, such as a JVM that ran without the agent.
  std::vector<std::string> notes;
};

std::string summary_path(const std::string& jit_folder);

void write_summary(const std::string& jit_folder, const Summary& summary);

/// Nullopt if the folder has none. Throws Error if it is damaged.
std::optional<Summary> read_summary(const std::string& jit_folder);

/// As read_summary(), but nullopt too if it is not that of the recording whose first event has these ids.
std::optional<Summary> read_summary_of(const std::string& jit_folder, const std::vector<uint64_t>& event_ids);

}  // namespace jitprof::jitdump
