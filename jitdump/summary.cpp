#include "jitdump/summary.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"

namespace jitprof::jitdump {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Summary, event_id, user_ns, system_ns, kernel_refused, notes)

constexpr int kSummaryVersion = 1;

std::string summary_path(const std::string& jit_folder) { return jit_folder + "/summary.json"; }

void write_summary(const std::string& jit_folder, const Summary& summary) {
  nlohmann::json json = summary;
  json["version"] = kSummaryVersion;
  OutputFile file(summary_path(jit_folder));
  file.write(json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  file.commit();
}

std::optional<Summary> read_summary(const std::string& jit_folder) {
  const std::string path = summary_path(jit_folder);
  const std::optional<std::string> text = read_file(path);
  if (!text) return std::nullopt;
  try {
    const nlohmann::json json = nlohmann::json::parse(*text);
    if (const int version = json.at("version"); version != kSummaryVersion) {
      throw Error(
          fmt::format("{} has format version {}, and this jitprof reads version {}", path, version, kSummaryVersion),
          "Upgrade jitprof.");
    }
    return json.get<Summary>();
  } catch (const nlohmann::json::exception& error) {
    throw Error(fmt::format("{} is damaged: {}", path, error.what()),
                "Restore it, or remove it to do without the recorder's CPU times and notes.");
  }
}

}  // namespace jitprof::jitdump
