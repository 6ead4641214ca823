#include "recorder/events/event_set.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <unordered_set>

#include "recorder/process/proc_files.h"

namespace jitprof::recorder {
namespace {

/// For files, and for the sockets of JVMs.
constexpr size_t kSpareDescriptors = 64;
/// A thread is missed only if each of so many generations began before its parent was reached.
constexpr int kMostScans = 8;

/// How many optional events fit at that many places.
size_t room_for_optional(const std::vector<EventSpec>& specs, size_t places) {
  const size_t limit = raise_open_file_limit();
  const size_t required = std::ranges::count(specs, false, &EventSpec::is_optional);
  if (const size_t needed = std::max<size_t>(required, 1) * places + kSpareDescriptors; needed > limit) {
    throw Error(
        fmt::format("the events need {} open files, one for each thread and CPU, but the limit is {}", needed, limit),
        fmt::format("Raise it as root with: ulimit -n {}", needed + needed / 8));
  }
  return (limit - kSpareDescriptors) / std::max<size_t>(places, 1) - required;
}

bool applies_to(const EventSpec& spec, int cpu) {
  return cpu < 0 || spec.cpus.empty() || std::ranges::count(spec.cpus, cpu) != 0;
}

/// For a member, the kernel notices first that its leader has ended with the task.
bool means_task_ended(int error, Place place, bool is_member) {
  return error == ESRCH || (error == ENODEV && is_member && place.tid > 0);
}

bool is_unsupported(int error) {
  return error == ENOENT || error == EOPNOTSUPP || error == EINVAL || error == ENODEV || error == ENXIO;
}

/// The kernel charges these to itself, apart from the tracepoints of system calls and user probes.
bool happens_in_kernel(const EventSpec& spec) {
  if (spec.type == PERF_TYPE_TRACEPOINT) {
    return !spec.tracepoint.starts_with("syscalls:") && !spec.tracepoint.starts_with("probe_");
  }
  return spec.type == PERF_TYPE_SOFTWARE &&
         (spec.config == PERF_COUNT_SW_CONTEXT_SWITCHES || spec.config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

std::string first_few(const std::vector<std::string>& names) {
  constexpr size_t kMostNamed = 3;
  std::string text = names.front();
  for (size_t i = 1; i < std::min(names.size(), kMostNamed); ++i) text += ", " + names[i];
  return names.size() > kMostNamed ? text + " and others" : text;
}

}  // namespace

size_t raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

EventSet::EventSet(const std::vector<EventSpec>& specs, const AttrMaker& attr_of, const Scope& scope, pid_t command,
                   Use use)
    : use_(use), starts_by_itself_(scope.is_command() || !scope.pids.empty()), cpus_(scope.cpus) {
  if (scope.cgroups.size() > specs.size()) {
    throw Error("-G names more cgroups than there are events",
                "Give one cgroup, or an event for each, as in: -e cpu-clock,cpu-clock -G a,b");
  }
  if (cpus_.empty()) cpus_ = use != Use::kCounting || scope.is_system_wide() ? online_cpus() : std::vector{-1};
  std::vector<pid_t> tids = new_tasks(scope, command);
  room_for_optional_ = room_for_optional(specs, tids.size() * cpus_.size());
  for (int scan = 1; !tids.empty(); ++scan) {
    open_tasks(tids, {specs, attr_of, scope});
    if (scope.pids.empty() || places_.empty()) break;
    tids = new_tasks(scope, command);
    if (scan == kMostScans) {
      doubtful_threads_ = tids.size();
      break;
    }
    // Nothing tells whether a new thread has inherited the events. Samples can be sorted out later, but counts cannot.
    if (!tids.empty() && use == Use::kCounting) {
      places_.clear();
      for (OpenedEvent& event : events_) event.descriptors.clear();
      tids = new_tasks(scope, command);
    }
    may_count_twice_ |= !tids.empty() && use == Use::kSampling;
  }
  if (places_.empty()) throw Error("what was to be watched has ended", "Give a process or thread that is running.");
}

std::vector<pid_t> EventSet::new_tasks(const Scope& scope, pid_t command) const {
  std::vector<pid_t> tids(scope.tids.begin(), scope.tids.end());
  for (const uint32_t pid : scope.pids) std::ranges::copy(threads_of(pid), std::back_inserter(tids));
  if (!scope.has_tasks()) tids.push_back(scope.is_command() ? command : -1);
  std::unordered_set<pid_t> known;
  for (const Place place : places_) known.insert(place.tid);
  std::erase_if(tids, [&](pid_t tid) { return !known.insert(tid).second; });
  return tids;
}

void EventSet::open_tasks(const std::vector<pid_t>& tids, const Request& request) {
  bool has_chosen = !events_.empty();
  for (const pid_t tid : tids) {
    for (const int cpu : cpus_) places_.push_back({.tid = tid, .cpu = cpu});
    if (!has_chosen) {
      has_chosen = choose_events(tid, request);
      if (!has_chosen) events_.clear();
      continue;
    }
    const OpenedEvent* leader = nullptr;
    for (OpenedEvent& event : events_) {
      if (!event.spec.is_member) leader = &event;
      open_remaining(event, event.spec.is_member ? leader : nullptr);
    }
  }
  if (!has_chosen) places_.clear();
}

bool EventSet::choose_events(pid_t tid, const Request& request) {
  // Which of the events that one name stands for was meant for which cgroup is not known here.
  const auto is_one_of_several = [](const EventSpec& spec) { return spec.is_optional || !spec.cpus.empty(); };
  if (request.scope.cgroups.size() > 1 && std::ranges::any_of(request.specs, is_one_of_several)) {
    throw Error("-G has a cgroup for each event, but one of them stands for several", "Give -G a single cgroup.");
  }
  skipped_.clear();
  skipped_for_descriptors_ = 0;
  size_t room = room_for_optional_;
  events_.reserve(request.specs.size());
  const OpenedEvent* leader = nullptr;
  for (size_t index = 0; index < request.specs.size(); ++index) {
    OpenedEvent event{.spec = request.specs[index], .spec_index = index, .cgroup = request.scope.cgroup_of(index)};
    if (!event.spec.is_member) leader = nullptr;
    if (event.spec.is_optional && room == 0) {
      ++skipped_for_descriptors_;
      continue;
    }
    event.spec.is_member = leader != nullptr;
    event.attr = request.attr_of(event.spec, events_.size());
    apply_scope(event.attr, event.spec, request.scope);
    if (!event.cgroup.empty()) event.cgroup_folder = open_cgroup(event.cgroup);

    const auto cpu = std::ranges::find_if(cpus_, [&](int number) { return applies_to(event.spec, number); });
    if (cpu == cpus_.end()) {
      throw Error(fmt::format("the event {} is on none of these CPUs", event.spec.name),
                  fmt::format("Add CPU {} to -C.", event.spec.cpus.front()));
    }
    const size_t place = places_.size() - (cpus_.end() - cpu);
    Descriptor opened = event.open_with_fallbacks(places_[place], leader ? leader->descriptors[place].get() : -1);
    if (const int error = errno; !opened) {
      if (means_task_ended(error, places_[place], leader != nullptr)) return false;
      const bool is_last_chance = events_.empty() && index + 1 == request.specs.size();
      if (event.spec.is_optional && !is_last_chance) {
        skipped_.push_back(event.spec.name);
      } else if (use_ == Use::kSampling || !is_unsupported(error)) {
        event.explain({.tid = tid}, error);
      }
      continue;
    }
    if (event.spec.is_optional) --room;
    event.descriptors.resize(place);
    event.descriptors.push_back(std::move(opened));
    open_remaining(event, leader);
    events_.push_back(std::move(event));
    if (leader == nullptr) leader = &events_.back();
  }
  return true;
}

void EventSet::open_remaining(OpenedEvent& event, const OpenedEvent* leader) {
  for (size_t index = event.descriptors.size(); index < places_.size(); ++index) {
    const Place place = places_[index];
    Descriptor& opened = event.descriptors.emplace_back();
    if (!applies_to(event.spec, place.cpu) || (leader != nullptr && !leader->descriptors[index])) continue;
    opened = event.open(place, leader != nullptr ? leader->descriptors[index].get() : -1);
    if (!opened && !means_task_ended(errno, place, leader != nullptr)) event.explain(place, errno);
  }
}

void EventSet::for_each_descriptor(const std::function<void(size_t, Place, const Descriptor&)>& visit) const {
  for (size_t place = 0; place < places_.size(); ++place) {
    for (size_t event = 0; event < events_.size(); ++event) {
      if (const Descriptor& descriptor = events_[event].descriptors[place]) visit(event, places_[place], descriptor);
    }
  }
}

std::vector<std::string> EventSet::notes() const {
  std::vector<std::string> notes;
  if (!skipped_.empty()) {
    notes.push_back(fmt::format("Skipped {} of the events, which the kernel would not open: {}.", skipped_.size(),
                                first_few(skipped_)));
  }
  std::vector<std::string> unseen;
  for (const OpenedEvent& event : events_) {
    if (event.kernel_refused && happens_in_kernel(event.spec)) unseen.push_back(event.spec.name);
  }
  if (!unseen.empty()) {
    notes.push_back(
        fmt::format("This user may not watch the kernel, and so sees no {}. Allow it with: sudo sysctl "
                    "kernel.perf_event_paranoid=1",
                    first_few(unseen)));
  }
  if (doubtful_threads_ != 0) {
    notes.push_back(
        fmt::format("Threads kept starting while the events were opened; up to {} may be missing.", doubtful_threads_));
  }
  if (skipped_for_descriptors_ != 0) {
    const size_t needed = (events_.size() + skipped_for_descriptors_) * places_.size() + kSpareDescriptors;
    notes.push_back(
        fmt::format("Skipped {} of the events for lack of open files. Allow them as root with: ulimit -n {}",
                    skipped_for_descriptors_, needed));
  }
  return notes;
}

void EventSet::start() {
  if (starts_by_itself_) return;
  for_each_descriptor([&](size_t event, Place, const Descriptor& descriptor) {
    if (!events_[event].spec.is_member) ioctl(descriptor.get(), PERF_EVENT_IOC_ENABLE, 0);
  });
}

void EventSet::stop() {
  for_each_descriptor([&](size_t event, Place, const Descriptor& descriptor) {
    if (!events_[event].spec.is_member) ioctl(descriptor.get(), PERF_EVENT_IOC_DISABLE, 0);
  });
}

}  // namespace jitprof::recorder
