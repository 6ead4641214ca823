#include "jitdump/gc_pauses.h"

#include "base/json_file.h"

namespace jitprof::jitdump {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(GcPauses::Jvm, pid, starts, durations, untimed_count, untimed_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(GcPauses, event_id, jvms)

namespace {

constexpr int kPausesVersion = 1;
/// For each JVM in each file: a day at one a second. Later ones are only summed.
constexpr size_t kMaxTimedPauses = 100'000;

GcPauses::Jvm& entry_of(std::vector<GcPauses::Jvm>& jvms, uint32_t pid) {
  const auto found = std::ranges::find(jvms, pid, &GcPauses::Jvm::pid);
  return found != jvms.end() ? *found : jvms.emplace_back(GcPauses::Jvm{.pid = pid});
}

}  // namespace

void GcPauses::add(uint32_t pid, uint64_t start, uint64_t duration) {
  Jvm& jvm = entry_of(jvms, pid);
  if (jvm.starts.size() == kMaxTimedPauses) return add_untimed(pid, 1, duration);
  jvm.starts.push_back(start);
  jvm.durations.push_back(duration);
}

void GcPauses::add_untimed(uint32_t pid, uint64_t count, uint64_t ns) {
  Jvm& jvm = entry_of(jvms, pid);
  jvm.untimed_count += count;
  jvm.untimed_ns += ns;
}

std::string pauses_path(const std::string& jit_folder) { return jit_folder + "/pauses.json"; }

void write_pauses(const std::string& jit_folder, const GcPauses& pauses) {
  if (!pauses.jvms.empty()) write_versioned_json(pauses_path(jit_folder), kPausesVersion, pauses);
}

GcPauses read_pauses_of(const std::string& jit_folder, const std::vector<uint64_t>& event_ids) {
  constexpr const char* kRemedy = "Restore it, or remove it to do without the GC pauses.";
  const std::string path = pauses_path(jit_folder);
  std::optional<GcPauses> pauses = read_versioned_json<GcPauses>(path, kPausesVersion, kRemedy);
  if (!pauses || event_ids.empty() || pauses->event_id != event_ids.front()) return {};
  for (const GcPauses::Jvm& jvm : pauses->jvms) {
    if (jvm.starts.size() != jvm.durations.size()) throw Error(path + " is damaged: a pause lacks its end", kRemedy);
  }
  return std::move(*pauses);
}

}  // namespace jitprof::jitdump
