#include "recorder/process/container_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace jitprof::recorder {
namespace {

constexpr std::string_view kRoot = "/sys/fs/cgroup";
/// Version 1 writes a number near 2^63 for no limit.
constexpr int64_t kNoLimit = int64_t{1} << 60;

/// 0 for "max", and for a file that is not there.
int64_t number_in(const std::string& path) { return std::atoll(read_file(path).value_or("").c_str()); }

uint64_t statistic(const std::string& text, const std::string& name) {
  const size_t line = text.find("\n" + name + " ");
  return line == std::string::npos ? 0 : std::strtoull(&text[line + name.size() + 2], nullptr, 10);
}

}  // namespace

// A line is ID:CONTROLLERS:PATH, with no controllers in version 2. A container may see only the end of its path, with
// its own group as the root, so every folder up to the root is tried.
ContainerLimits::ContainerLimits() {
  const std::string groups = read_file("/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(groups, "\n")) {
    const std::string_view rest = line.substr(line.find(':') + 1);
    std::vector<std::string_view> controllers = split(rest.substr(0, rest.find(':')), ",");
    if (controllers.empty()) controllers.emplace_back();
    for (const std::string_view controller : controllers) {
      if (!controller.empty() && controller != "memory" && controller != "cpu") continue;
      for (std::string_view path = rest.substr(rest.find(':') + 1);; path = path.substr(0, path.rfind('/'))) {
        if (path != "/") read_group(fmt::format("{}/{}{}", kRoot, controller, path), controller);
        if (!path.starts_with('/')) break;
      }
    }
  }
}

void ContainerLimits::read_group(const std::string& folder, std::string_view controller) {
  if (controller != "cpu") {
    const int64_t bytes = number_in(folder + (controller.empty() ? "/memory.max" : "/memory.limit_in_bytes"));
    if (bytes > 0 && bytes < kNoLimit)
      memory_limits_.push_back({folder, !controller.empty(), static_cast<uint64_t>(bytes)});
  }
  if (controller == "memory") return;
  const std::string both = controller.empty() ? read_file(folder + "/cpu.max").value_or("") : "";
  const int64_t quota = controller.empty() ? std::atoll(both.c_str()) : number_in(folder + "/cpu.cfs_quota_us");
  if (quota <= 0) return;
  const int64_t period =
      controller.empty() ? std::atoll(&both[both.find(' ') + 1]) : number_in(folder + "/cpu.cfs_period_us");
  const double cpus = static_cast<double>(quota) / static_cast<double>(std::max<int64_t>(period, 1));
  cpu_quota_ = std::min(cpus, cpu_quota_.value_or(cpus));
}

// The kernel drops cached files before it kills anything.
std::optional<uint64_t> ContainerLimits::memory_headroom() const {
  std::optional<uint64_t> least;
  for (const MemoryLimit& limit : memory_limits_) {
    const std::string statistics = read_file(limit.folder + "/memory.stat").value_or("");
    const std::string prefix = limit.is_version_1 ? "total_" : "";
    const uint64_t room =
        limit.bytes + statistic(statistics, prefix + "inactive_file") + statistic(statistics, prefix + "active_file");
    const uint64_t used = number_in(limit.folder + (limit.is_version_1 ? "/memory.usage_in_bytes" : "/memory.current"));
    least = std::min(room - std::min(room, used), least.value_or(UINT64_MAX));
  }
  return least;
}

}  // namespace jitprof::recorder
