#pragma once

// What /proc and /sys say of the machine and of a running process.

#include <functional>
#include <string>
#include <vector>

#include "perfdata/records.h"

namespace jitprof::recorder {

/// A whole decimal number, such as a pid.
std::optional<uint32_t> parse_id(std::string_view text);
/// Without those that start with a dot; none if the folder cannot be read.
std::vector<std::string> names_in(const std::string& folder);
/// None once the process has ended.
std::vector<uint32_t> threads_of(uint32_t pid);
/// Where a file system of that type is mounted, with the option if one is given.
std::optional<std::string> mount_point(std::string_view type, const char* option = nullptr);

/// Empty if the file cannot be read. A thread's id does as well as a process's.
std::string read_proc_file(uint32_t task, std::string_view name);

/// A number under /proc/sys/kernel; nullopt if this kernel has none of that name.
std::optional<int64_t> kernel_setting(const std::string& name);

std::vector<uint32_t> running_processes();
/// Whether no process has this id, not even one that has ended and awaits its parent.
bool is_gone(uint32_t pid);
std::vector<std::string> command_line_of(uint32_t pid);
/// The kernel's 15 bytes.
std::string short_name_of(uint32_t tid);

/// How far its monotonic clock is ahead of the kernel's, as after it was restored from a checkpoint.
int64_t clock_offset_of(uint32_t pid);

/// Calls `visit` for each executable mapping, spelled as the kernel's records would have it, but with no build id.
/// False, with errno set, if the process has ended or may not be looked at.
bool for_each_code_mapping(uint32_t pid, const std::function<void(const perfdata::Mmap&)>& visit);

/// /proc/PID/status at one moment. Ids are as we see them.
class TaskStatus {
 public:
  explicit TaskStatus(uint32_t task) : text_(read_proc_file(task, "status")) {}

  /// A process runs as long as any of its threads does.
  bool is_running() const { return !text_.empty() && (state() != 'Z' || number("Threads", 0) > 1); }
  bool is_stopped() const { return state() == 'T' || state() == 't'; }
  uint32_t pid() const { return number("Tgid", 0); }
  /// Its id in its own pid namespace.
  uint32_t inner_id() const;
  uint32_t user() const { return number("Uid", 1); }
  uint32_t group() const { return number("Gid", 1); }
  bool catches(int signal) const { return (number("SigCgt", 0, 16) >> (signal - 1) & 1) != 0; }
  bool has_capability(int capability) const { return (number("CapEff", 0, 16) >> capability & 1) != 0; }
  /// Changes when a library is loaded.
  uint64_t library_size() const { return number("VmLib", 0); }

 private:
  std::vector<std::string_view> values(std::string_view key) const;
  uint64_t number(std::string_view key, size_t index, int base = 10) const;
  char state() const;

  std::string text_;
};

}  // namespace jitprof::recorder
