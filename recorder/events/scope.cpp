#include "recorder/events/scope.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "recorder/process/proc_files.h"

namespace jitprof::recorder {
namespace {

/// The kernel's own limit is 8192.
constexpr uint32_t kMostCpus = 1 << 16;

}  // namespace

std::vector<int> parse_cpu_list(std::string_view list) {
  std::vector<int> cpus;
  for (const std::string_view range : split(list, ",\n")) {
    const std::optional<uint32_t> first = parse_id(range.substr(0, range.find('-')));
    const std::optional<uint32_t> last = parse_id(range.substr(range.find('-') + 1));
    if (!first || !last || *first > *last || *last >= kMostCpus) {
      throw Error(fmt::format("'{}' is no CPU and no range of CPUs", range), "Give a list such as 0,2-3.");
    }
    for (uint32_t cpu = *first; cpu <= *last; ++cpu) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

std::vector<int> online_cpus() {
  const std::string path = "/sys/devices/system/cpu/online";
  const std::optional<std::string> list = read_file(path);
  if (!list) throw file_error("read", path, errno);
  return parse_cpu_list(*list);
}

Descriptor open_cgroup(const std::string& name) {
  // A hierarchy of version 1 that has the controller takes it away from version 2.
  std::optional<std::string> root = mount_point("cgroup", "perf_event");
  if (!root) root = mount_point("cgroup2");
  if (!root)
    throw Error("no cgroup file system is mounted", "Mount one with: sudo mount -t cgroup2 none /sys/fs/cgroup");
  Descriptor folder(open((*root + "/" + name).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) {
    throw Error(fmt::format("there is no cgroup '{}' in {}", name, *root),
                "Give its path as /proc/PID/cgroup shows it.");
  }
  return folder;
}

}  // namespace jitprof::recorder
