#include "recorder/event_opener.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace jitprof::recorder {
namespace {

Descriptor open_on(perf_event_attr attr, pid_t pid, int cpu) {
  // Newer kernels refuse an ordinary user a callchain that could enter the kernel, even if no sample can.
  attr.exclude_callchain_kernel = attr.exclude_kernel;
  return Descriptor(static_cast<int>(syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::optional<int64_t> kernel_setting(const std::string& name) {
  const std::optional<std::string> text = read_file("/proc/sys/kernel/" + name);
  return text ? std::optional(std::stoll(*text)) : std::nullopt;
}

bool is_refusal(int error) { return error == EACCES || error == EPERM; }

/// Changes one thing that may have caused `error`. False if nothing is left to try.
bool fall_back(OpenedEvent& event, int error) {
  perf_event_attr& attr = event.attr;
  if (is_refusal(error) && !event.spec.only_user && !event.spec.only_kernel) {
    event.kernel_refused = event.spec.only_user = true;
    attr.exclude_kernel = attr.exclude_hv = 1;
  } else if (error == EINVAL && (attr.read_format & PERF_FORMAT_LOST) != 0) {
    attr.read_format &= ~PERF_FORMAT_LOST;  // Linux 6.0
  } else if (error == EINVAL && attr.build_id) {
    attr.build_id = 0;  // Linux 5.12
  } else if ((error == EINVAL || error == EOPNOTSUPP) && attr.exclude_guest) {
    attr.exclude_guest = 0;  // Some PMUs cannot filter.
  } else {
    return false;
  }
  return true;
}

Error explain(const OpenedEvent& event, int error) {
  const std::string failure = fmt::format("cannot open the event {}: {}", event.spec.full_name(), std::strerror(error));
  const std::optional<int64_t> paranoia = kernel_setting("perf_event_paranoid");
  if (!paranoia) return {failure + "; this kernel has no perf events", "Use a kernel built with CONFIG_PERF_EVENTS."};
  if (const int needed = event.attr.exclude_kernel ? 2 : 1; is_refusal(error) && *paranoia > needed && geteuid() != 0) {
    return {fmt::format("{}; kernel.perf_event_paranoid is {}", failure, *paranoia),
            fmt::format("Allow it with: sudo sysctl kernel.perf_event_paranoid={}", needed)};
  }
  if (is_refusal(error) || error == ENOSYS) {
    return {fmt::format("{}; kernel.perf_event_paranoid is {}, and a container or security policy forbids the call",
                        failure, *paranoia),
            "Allow it with: docker run --cap-add PERFMON (in Kubernetes, add PERFMON to the capabilities)"};
  }
  if (error == EMFILE) return file_error("open the event", event.spec.full_name(), error);
  if (event.attr.precise_ip != 0 && error != ENOENT) {
    return {failure + "; this CPU does not offer that precise level", "Take a p off the event's modifiers."};
  }
  if (error == EINVAL) {
    return {failure + "; the kernel does not accept its settings",
            "Check -c and -F. jitprof needs Linux 4.1 or later."};
  }
  return {failure + "; this machine has no such counter", "Use -e cpu-clock, which needs no hardware counter."};
}

}  // namespace

// The kernel is left out of the probe, or an ordinary user would be refused at every level.
EventSpec default_event() {
  EventSpec cycles = parse_events("cycles:uppp").front();
  for (int level = cycles.precise_level; level >= 0; --level) {
    cycles.precise_level = level;
    perf_event_attr attr = make_attr(cycles, {.frequency = 1}, 1, 1);
    attr.read_format = 0;
    if (!open_on(attr, 0, -1)) continue;
    cycles.only_user = false;
    return cycles;
  }
  return parse_events("cpu-clock").front();
}

uint64_t max_frequency() { return kernel_setting("perf_event_max_sample_rate").value_or(INT64_MAX); }

std::vector<int> online_cpus() {
  const std::string path = "/sys/devices/system/cpu/online";
  const std::optional<std::string> list = read_file(path);
  if (!list) throw file_error("read", path, errno);
  std::vector<int> cpus;
  for (const std::string_view range : split(*list, ",\n")) {
    const int last = std::stoi(std::string(range.substr(range.find('-') + 1)));
    for (int cpu = std::stoi(std::string(range)); cpu <= last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

OpenedEvent open_event(EventSpec spec, perf_event_attr attr, pid_t pid, const std::vector<int>& cpus) {
  OpenedEvent event{.spec = std::move(spec), .attr = attr};
  while (event.per_cpu.size() < cpus.size()) {
    Descriptor opened = open_on(event.attr, pid, cpus[event.per_cpu.size()]);
    const int error = errno;
    if (opened) {
      event.per_cpu.push_back(std::move(opened));
    } else if (!event.per_cpu.empty() || !fall_back(event, error)) {
      throw explain(event, error);
    }
  }
  return event;
}

}  // namespace jitprof::recorder
