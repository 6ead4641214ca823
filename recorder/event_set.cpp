#include "recorder/event_set.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <unordered_set>

namespace jitprof::recorder {
namespace {

/// For files, and for the sockets of JVMs.
constexpr size_t kSpareDescriptors = 64;
/// A thread is missed only if each of so many generations began before its parent was reached.
constexpr int kMostScans = 8;

/// A command that is already forked keeps the limit that it was given.
size_t raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

/// How many events fit at that many places.
size_t most_events(const std::vector<EventSpec>& specs, size_t places) {
  const size_t limit = raise_open_file_limit();
  const size_t required = std::max<size_t>(std::ranges::count(specs, false, &EventSpec::is_optional), 1);
  if (const size_t needed = required * places + kSpareDescriptors; needed > limit) {
    throw Error(
        fmt::format("the events need {} open files, one for each thread and CPU, but the limit is {}", needed, limit),
        fmt::format("Raise it as root with: ulimit -n {}", needed + needed / 8));
  }
  return (limit - kSpareDescriptors) / std::max<size_t>(places, 1);
}

std::string cgroup_of(const Scope& scope, size_t event) {
  if (scope.cgroups.size() == 1) return scope.cgroups.front();
  return event < scope.cgroups.size() ? scope.cgroups[event] : "";
}

}  // namespace

EventSet::EventSet(const std::vector<EventSpec>& specs, const AttrMaker& attr_of, const Scope& scope, pid_t command,
                   Use use)
    : starts_at_exec_(scope.is_command()), cpus_(scope.cpus) {
  if (scope.cgroups.size() > specs.size()) {
    throw Error("-G names more cgroups than there are events",
                "Give one cgroup, or an event for each, as in: -e cpu-clock,cpu-clock -G a,b");
  }
  if (cpus_.empty()) cpus_ = use == Use::kSampling || scope.is_system_wide() ? online_cpus() : std::vector{-1};
  for (int scan = 0; scan < (scope.pids.empty() ? 1 : kMostScans); ++scan) {
    const std::vector<Place> places = new_places(scope, command);
    if (places.empty()) break;
    may_count_twice_ = scan > 0;
    const size_t fitting = scan == 0 ? most_events(specs, places.size()) : specs.size();
    for (const Place place : places) {
      if (!events_.empty()) {
        open_next(place);
      } else if (!open_first(specs, attr_of, scope, place, fitting)) {
        events_.clear();
      }
    }
  }
  if (events_.empty()) throw Error("what was to be watched has ended", "Give a process or thread that is running.");
}

std::vector<Place> EventSet::new_places(const Scope& scope, pid_t command) const {
  std::vector<pid_t> tids(scope.tids.begin(), scope.tids.end());
  for (const uint32_t pid : scope.pids) std::ranges::copy(threads_of(pid), std::back_inserter(tids));
  if (!scope.has_tasks()) tids.push_back(scope.is_command() ? command : -1);
  std::unordered_set<pid_t> known;
  for (const Place place : places_) known.insert(place.tid);
  std::vector<Place> places;
  for (const pid_t tid : tids) {
    if (!known.insert(tid).second) continue;
    for (const int cpu : cpus_) places.push_back({.tid = tid, .cpu = cpu});
  }
  return places;
}

bool EventSet::open_first(const std::vector<EventSpec>& specs, const AttrMaker& attr_of, const Scope& scope,
                          Place place, size_t most_events) {
  skipped_.clear();
  skipped_for_descriptors_ = 0;
  size_t room = most_events - std::ranges::count(specs, false, &EventSpec::is_optional);
  int leader = -1;
  for (size_t index = 0; index < specs.size(); ++index) {
    OpenedEvent event{.spec = specs[index], .cgroup = cgroup_of(scope, index)};
    if (!event.spec.is_member) leader = -1;
    if (event.spec.is_optional && room == 0) {
      ++skipped_for_descriptors_;
      continue;
    }
    event.spec.is_member = leader >= 0;
    event.attr = attr_of(event.spec, events_.size());
    apply_scope(event.attr, event.spec, scope);
    if (!event.cgroup.empty()) event.cgroup_folder = open_cgroup(event.cgroup);
    Descriptor opened = event.open_with_fallbacks(place, leader);
    if (const int error = errno; !opened) {
      if (error == ESRCH) return false;
      if (!event.spec.is_optional || (events_.empty() && index + 1 == specs.size())) event.explain(place, error);
      skipped_.push_back(event.spec.name);
      continue;
    }
    if (leader < 0) leader = opened.get();
    if (event.spec.is_optional) --room;
    event.descriptors.push_back(std::move(opened));
    events_.push_back(std::move(event));
  }
  places_.push_back(place);
  return true;
}

void EventSet::open_next(Place place) {
  places_.push_back(place);
  int leader = -1;
  bool has_ended = false;
  for (OpenedEvent& event : events_) {
    Descriptor opened = has_ended ? Descriptor() : event.open(place, event.spec.is_member ? leader : -1);
    if (!opened && !has_ended && errno != ESRCH) event.explain(place, errno);
    has_ended = !opened;
    if (!event.spec.is_member) leader = opened.get();
    event.descriptors.push_back(std::move(opened));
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
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> notes;
  if (!skipped_.empty()) {
    std::string names = skipped_.front();
    for (size_t i = 1; i < std::min(skipped_.size(), kMostNamed); ++i) names += ", " + skipped_[i];
    notes.push_back(fmt::format("Skipped {} of the events, which the kernel would not open: {}{}.", skipped_.size(),
                                names, skipped_.size() > kMostNamed ? " and others" : ""));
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
  if (starts_at_exec_) return;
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
