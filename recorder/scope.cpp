#include "recorder/scope.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <mntent.h>

#include <charconv>
#include <memory>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace jitprof::recorder {
namespace {

/// The kernel's own limit is 8192.
constexpr uint32_t kMostCpus = 1 << 16;

}  // namespace

std::optional<uint32_t> parse_id(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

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

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
  while (const dirent* entry = entries ? readdir(entries.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  return names;
}

std::vector<uint32_t> threads_of(uint32_t pid) {
  std::vector<uint32_t> tids;
  for (const std::string& name : names_in(fmt::format("/proc/{}/task", pid))) tids.push_back(std::stoul(name));
  return tids;
}

std::optional<std::string> mount_point(std::string_view type, const char* option) {
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/mounts", "re"), endmntent);
  while (const mntent* mount = mounts ? getmntent(mounts.get()) : nullptr) {
    if (mount->mnt_type == type && (option == nullptr || hasmntopt(mount, option) != nullptr)) return mount->mnt_dir;
  }
  return std::nullopt;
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
