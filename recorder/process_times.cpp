#include "recorder/process_times.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

namespace jitprof::recorder {

// After the name, which may hold anything, come the state and, from the twelfth field, utime, stime, cutime and cstime.
std::optional<CpuTime> cpu_time_of(uint32_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/stat", pid)).value_or(")");
  const std::vector<std::string_view> fields = split(std::string_view(status).substr(status.rfind(')') + 1), " ");
  if (fields.size() < 15 || fields[0] == "Z") return std::nullopt;
  const auto time = [&](size_t field) {
    return std::stoull(std::string(fields[field])) * (kNsPerSecond / sysconf(_SC_CLK_TCK));
  };
  return CpuTime{.user_ns = time(11) + time(13), .system_ns = time(12) + time(14)};
}

}  // namespace jitprof::recorder
