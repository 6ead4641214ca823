#include "recorder/process/process_times.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

namespace jitprof::recorder {

namespace {

/// The fields of /proc/PID/stat after the name, which may hold anything. None once the process has ended.
std::vector<std::string> status_of(uint32_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/stat", pid)).value_or(")");
  const std::vector<std::string_view> fields = split(std::string_view(status).substr(status.rfind(')') + 1), " ");
  if (fields.size() < 15 || fields[0] == "Z") return {};
  return {fields.begin(), fields.end()};
}

}  // namespace

std::optional<pid_t> parent_of(uint32_t pid) {
  const std::vector<std::string> fields = status_of(pid);
  return fields.empty() ? std::nullopt : std::optional(std::stoi(fields[1]));
}

// From the twelfth field come utime, stime, cutime and cstime.
std::optional<CpuTime> cpu_time_of(uint32_t pid) {
  const std::vector<std::string> fields = status_of(pid);
  if (fields.empty()) return std::nullopt;
  const auto time = [&](size_t field) { return std::stoull(fields[field]) * (kNsPerSecond / sysconf(_SC_CLK_TCK)); };
  return CpuTime{.user_ns = time(11) + time(13), .system_ns = time(12) + time(14)};
}

}  // namespace jitprof::recorder
