#include "recorder/events/event_opener.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstring>

#include "base/file.h"
#include "recorder/process/proc_files.h"

namespace jitprof::recorder {
namespace {

bool is_refusal(int error) { return error == EACCES || error == EPERM; }

/// Changes one thing that may have caused `error`. False if nothing is left to try.
bool fall_back(OpenedEvent& event, int error) {
  perf_event_attr& attr = event.attr;
  if (is_refusal(error) && !event.spec.only_user && !event.spec.only_kernel) {
    event.kernel_refused = event.spec.only_user = true;
    attr.exclude_kernel = attr.exclude_hv = 1;
  } else if ((error == EINVAL || error == EOPNOTSUPP) && event.spec.has_modifier('P') && attr.precise_ip > 0) {
    --attr.precise_ip;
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

[[noreturn]] void explain_refusal(const std::string& failure, const OpenedEvent& event, Place place, int error) {
  const std::optional<int64_t> paranoia = kernel_setting("perf_event_paranoid");
  if (!paranoia) {
    throw EventsRefused(failure + "; this kernel has no perf events", "Use a kernel built with CONFIG_PERF_EVENTS.");
  }
  if (struct stat task{}; is_refusal(error) && geteuid() != 0 &&
                          stat(fmt::format("/proc/{}", place.tid).c_str(), &task) == 0 && task.st_uid != geteuid()) {
    throw EventsRefused(fmt::format("{}; {} belongs to user {}", failure, place.tid, task.st_uid),
                        "Run jitprof as that user or as root.");
  }
  int needed = event.attr.exclude_kernel ? 2 : 1;
  if (place.tid < 0) needed = 0;
  if (event.attr.type == PERF_TYPE_TRACEPOINT && (event.attr.sample_type & PERF_SAMPLE_RAW) != 0) needed = -1;
  if (is_refusal(error) && *paranoia > needed && geteuid() != 0) {
    throw EventsRefused(fmt::format("{}; kernel.perf_event_paranoid is {}", failure, *paranoia),
                        fmt::format("Allow it with: sudo sysctl kernel.perf_event_paranoid={}", needed));
  }
  throw EventsRefused(
      fmt::format("{}; kernel.perf_event_paranoid is {}, and a container or security policy forbids the call", failure,
                  *paranoia),
      "Allow it with: docker run --cap-add PERFMON (in Kubernetes, add PERFMON to the capabilities)");
}

bool opens_on_ourselves(const EventSpec& spec) {
  OpenedEvent probe{.attr = make_attr(spec, {.frequency = 1}, 1, 1)};
  probe.attr.read_format = 0;
  return probe.open({.tid = 0}, -1) || (fall_back(probe, errno == EOPNOTSUPP ? EINVAL : 0) && probe.open({0}, -1));
}

}  // namespace

EventAccess event_access() {
  if (opens_on_ourselves(parse_events("cpu-clock").front())) return EventAccess::kAll;
  return opens_on_ourselves(parse_events("cpu-clock:u").front()) ? EventAccess::kUserOnly : EventAccess::kNone;
}

EventSpec default_event() {
  EventSpec cycles = parse_events("cycles:ppp").front();
  for (int level = cycles.precise_level; level >= 0; --level) {
    cycles.precise_level = level;
    if (opens_on_ourselves(cycles)) return cycles;
  }
  return parse_events("cpu-clock").front();
}

bool can_count(const EventSpec& spec) {
  OpenedEvent probe{.spec = spec, .attr = selecting_attr(spec)};
  return static_cast<bool>(probe.open_with_fallbacks({.tid = 0}, -1));
}

uint64_t max_frequency() { return kernel_setting("perf_event_max_sample_rate").value_or(INT64_MAX); }

Descriptor OpenedEvent::open(Place place, int leader) const {
  perf_event_attr asked = attr;
  // Newer kernels refuse an ordinary user a callchain that could enter the kernel, even if no sample can.
  asked.exclude_callchain_kernel = attr.exclude_kernel;
  const uint64_t flags = PERF_FLAG_FD_CLOEXEC | (cgroup_folder ? PERF_FLAG_PID_CGROUP : 0);
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &asked, cgroup_folder ? cgroup_folder.get() : place.tid, place.cpu, leader, flags)));
}

Descriptor OpenedEvent::open_with_fallbacks(Place place, int leader) {
  for (;;) {
    Descriptor opened = open(place, leader);
    if (opened || !fall_back(*this, errno)) return opened;
  }
}

void OpenedEvent::explain(Place place, int error) const {
  const std::string failure = fmt::format("cannot open the event {}: {}", spec.full_name(), std::strerror(error));
  if (is_refusal(error) || error == ENOSYS) explain_refusal(failure, *this, place, error);
  if (error == EMFILE) throw file_error("open the event", spec.full_name(), error);
  if (attr.precise_ip != 0 && error != ENOENT) {
    throw Error(failure + "; this CPU does not offer that precise level", "Take a p off the event's modifiers.");
  }
  if (error == EINVAL) {
    throw Error(failure + "; the kernel does not accept its settings",
                "Check -c and -F. Some events can only be counted, or only with -a. jitprof needs Linux 4.1 or later.");
  }
  if (attr.type == PERF_TYPE_TRACEPOINT || error == EBUSY || error == ENOMEM) {
    throw Error(failure, "Choose fewer events, or others from: jitprof list");
  }
  throw Error(failure + "; this machine has no such counter", "Use -e cpu-clock, which needs no hardware counter.");
}

}  // namespace jitprof::recorder
