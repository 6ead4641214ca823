#include "recorder/process/proc_files.h"

#include <dirent.h>
#include <fmt/core.h>
#include <mntent.h>
#include <sys/mman.h>

#include <charconv>
#include <memory>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

namespace jitprof::recorder {
namespace {

uint64_t number_in(std::string_view text, int base) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

}  // namespace

std::optional<uint32_t> parse_id(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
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

std::string read_proc_file(uint32_t task, std::string_view name) {
  return read_file(fmt::format("/proc/{}/{}", task, name)).value_or("");
}

std::optional<int64_t> kernel_setting(const std::string& name) {
  const std::optional<std::string> text = read_file("/proc/sys/kernel/" + name);
  return text ? std::optional(std::stoll(*text)) : std::nullopt;
}

std::vector<uint32_t> running_processes() {
  std::vector<uint32_t> pids;
  for (const std::string& name : names_in("/proc")) {
    if (const std::optional<uint32_t> pid = parse_id(name)) pids.push_back(*pid);
  }
  return pids;
}

bool is_gone(uint32_t pid) { return getpgid(static_cast<pid_t>(pid)) < 0 && errno == ESRCH; }

std::vector<std::string> command_line_of(uint32_t pid) {
  const std::string text = read_proc_file(pid, "cmdline");
  const std::vector<std::string_view> words = split(text, {"\0", 1});
  return {words.begin(), words.end()};
}

std::string short_name_of(uint32_t tid) {
  const std::string line = read_proc_file(tid, "comm");
  return line.substr(0, line.size() - 1);
}

// The first line is: monotonic SECONDS NANOSECONDS
int64_t clock_offset_of(uint32_t pid) {
  const std::string text = read_proc_file(pid, "timens_offsets");
  const std::vector<std::string_view> words = split(text, " \n");
  if (words.size() < 3) return 0;
  return std::stoll(std::string(words[1])) * int64_t{kNsPerSecond} + std::stoll(std::string(words[2]));
}

// A line is: START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH
bool for_each_code_mapping(uint32_t pid, const std::function<void(const perfdata::Mmap&)>& visit) {
  const std::optional<std::string> text = read_file(fmt::format("/proc/{}/maps", pid));
  if (!text) return false;
  for (const std::string_view line : split(*text, "\n")) {
    const std::string_view permissions = line.substr(line.find(' ') + 1, 4);
    if (permissions.find('x') == std::string_view::npos || line.ends_with("[vsyscall]")) continue;
    const std::vector<std::string_view> fields = split(line, " ");
    if (fields.size() < 5) continue;
    const uint64_t start = number_in(fields[0], 16);
    const std::string_view path = fields.size() > 5 ? line.substr(fields[5].data() - line.data()) : "//anon";
    visit({.pid = pid,
           .tid = pid,
           .address = start,
           .size = number_in(fields[0].substr(fields[0].find('-') + 1), 16) - start,
           .file_offset = number_in(fields[2], 16),
           .device_major = static_cast<uint32_t>(number_in(fields[3], 16)),
           .device_minor = static_cast<uint32_t>(number_in(fields[3].substr(fields[3].find(':') + 1), 16)),
           .inode = number_in(fields[4], 10),
           .protection = static_cast<uint32_t>(PROT_READ | PROT_EXEC | (permissions[1] == 'w' ? PROT_WRITE : 0)),
           .flags = static_cast<uint32_t>(permissions[3] == 's' ? MAP_SHARED : MAP_PRIVATE),
           .path = path.ends_with(" (deleted)") ? path.substr(0, path.rfind(' ')) : path});
  }
  return true;
}

// The kernel escapes line ends in the name, so no key can be forged there.
std::vector<std::string_view> TaskStatus::values(std::string_view key) const {
  const size_t line = text_.find(fmt::format("\n{}:", key));
  if (line == std::string::npos) return {};
  const std::string_view rest = std::string_view(text_).substr(line + key.size() + 2);
  return split(rest.substr(0, rest.find('\n')), " \t");
}

uint64_t TaskStatus::number(std::string_view key, size_t index, int base) const {
  const std::vector<std::string_view> all = values(key);
  return index < all.size() ? number_in(all[index], base) : 0;
}

char TaskStatus::state() const {
  const std::vector<std::string_view> words = values("State");
  return words.empty() ? 'Z' : words.front().front();
}

uint32_t TaskStatus::inner_id() const {
  const std::vector<std::string_view> ids = values("NSpid");
  return ids.empty() ? number("Pid", 0) : number_in(ids.back(), 10);
}

}  // namespace jitprof::recorder
