#include "jitdump/summary.h"

#include "base/json_file.h"

namespace jitprof::jitdump {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Summary, event_id, user_ns, system_ns, command_status, kernel_refused,
                                                sampled_system_ns, has_unrecorded_work, kernel_symbols, notes)

constexpr int kSummaryVersion = 1;

std::string summary_path(const std::string& jit_folder) { return jit_folder + "/summary.json"; }

void write_summary(const std::string& jit_folder, const Summary& summary) {
  write_versioned_json(summary_path(jit_folder), kSummaryVersion, summary);
}

std::optional<Summary> read_summary(const std::string& jit_folder) {
  return read_versioned_json<Summary>(summary_path(jit_folder), kSummaryVersion,
                                      "Restore it, or remove it to do without the recorder's CPU times and notes.");
}

std::optional<Summary> read_summary_of(const std::string& jit_folder, const std::vector<uint64_t>& event_ids) {
  std::optional<Summary> summary = read_summary(jit_folder);
  return summary && !event_ids.empty() && summary->event_id == event_ids.front() ? summary : std::nullopt;
}

}  // namespace jitprof::jitdump
