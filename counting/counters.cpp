#include "counting/counters.h"

#include <fmt/core.h>

#include "base/file.h"
#include "recorder/events/pmus.h"
#include "recorder/process/proc_files.h"

namespace jitprof::counting {
namespace {

using recorder::EventSpec;

bool is_generic_hardware(const EventSpec& event) {
  return (event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE) && event.config >> 32 == 0;
}

std::vector<recorder::Pmu> kinds_of_core(const std::string& pmu_folder) {
  std::vector<recorder::Pmu> kinds = recorder::Pmu::all_in(pmu_folder);
  std::erase_if(kinds, [](const recorder::Pmu& pmu) { return !pmu.is_kind_of_core(); });
  return kinds;
}

// A task's event for one kind of core also waits while the task is on another, where there is nothing to count.
bool can_be_scaled(const EventSpec& event, recorder::Place place) {
  if (place.cpu >= 0 || event.cpus.empty()) return true;
  static const bool has_one_kind = kinds_of_core(recorder::kPmuFolder).size() < 2;
  return has_one_kind;
}

}  // namespace

perf_event_attr counting_attr(const EventSpec& event) {
  perf_event_attr attr = recorder::selecting_attr(event);
  attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  return attr;
}

std::vector<EventSpec> for_each_kind_of_core(const std::vector<EventSpec>& events, const std::string& pmu_folder) {
  const std::vector<recorder::Pmu> kinds = kinds_of_core(pmu_folder);
  if (kinds.size() < 2) return events;
  std::vector<EventSpec> expanded;
  for (auto first = events.begin(), end = first; first != events.end(); first = end) {
    end = std::find_if(first + 1, events.end(), [](const EventSpec& event) { return !event.is_member; });
    if (!std::all_of(first, end, is_generic_hardware)) {
      expanded.insert(expanded.end(), first, end);
      continue;
    }
    for (const recorder::Pmu& kind : kinds) {
      const EventSpec blank = kind.blank_event();
      for (EventSpec event : std::span(first, end)) {
        event.name = fmt::format("{}/{}/", kind.name(), event.name);
        event.config |= uint64_t{blank.type} << 32;
        event.cpus = blank.cpus;
        expanded.push_back(std::move(event));
      }
    }
  }
  return expanded;
}

Counters::Counters(const std::vector<EventSpec>& events, const recorder::Scope& scope, pid_t command,
                   bool splits_command)
    : events_(events),
      pids_(scope.pids),
      is_by_cpu_(splits_command),
      set_(
          events,
          [&](const EventSpec& event, size_t) {
            perf_event_attr attr = counting_attr(event);
            if (splits_command) EndedThreads::prepare(attr);
            return attr;
          },
          scope, command,
          splits_command ? recorder::EventSet::Use::kCountingByCpu : recorder::EventSet::Use::kCounting) {
  for (const recorder::OpenedEvent& opened : set_.events()) events_[opened.spec_index] = opened.spec;
  name_running_threads();
  if (!splits_command) return;
  try {
    ended_ = std::make_unique<EndedThreads>(set_, command);
  } catch (const Error& error) {
    split_problem_ = fmt::format("A JVM's counts cannot be split: {}. {}", error.what(), error.remedy());
  }
}

void Counters::name_running_threads() {
  bool has_jvm = false;
  for (const uint32_t pid : pids_) {
    std::unordered_map<pid_t, std::string> names;
    for (const uint32_t tid : recorder::threads_of(pid)) names[static_cast<pid_t>(tid)] = recorder::short_name_of(tid);
    const bool is_jvm = std::ranges::any_of(names, [](const auto& thread) { return thread.second == kVmThread; });
    for (const auto& [tid, name] : names) running_[tid] = is_jvm ? part_of_thread(name) : kOutsideJvm;
    has_jvm |= is_jvm;
  }
  if (!has_jvm) running_.clear();
}

std::vector<std::string> Counters::notes() const {
  std::vector<std::string> notes = set_.notes();
  if (!split_problem_.empty()) notes.push_back(split_problem_);
  if (ended_ && ended_->saw_jvm() && !ended_->is_whole()) {
    notes.emplace_back("The counts are not split, because some threads still run or too many ended at once.");
  } else if (ended_ && ended_->saw_java() && !ended_->saw_jvm()) {
    notes.emplace_back("The counts are not split, because no JVM named its threads. Older updates of JDK 8 do not.");
  }
  size_t new_collectors = 0;
  for (const uint32_t pid : running_.empty() ? std::vector<uint32_t>() : pids_) {
    for (const uint32_t tid : recorder::threads_of(pid)) {
      if (!running_.contains(static_cast<pid_t>(tid)) && part_of_thread(recorder::short_name_of(tid)) == kCollector)
        ++new_collectors;
    }
  }
  if (new_collectors != 0) {
    notes.push_back(
        fmt::format("{} GC threads began meanwhile. Their counts are with the thread that started them, "
                    "usually under other VM work.",
                    new_collectors));
  }
  return notes;
}

void Counters::start() {
  set_.start();
  // These have been counting since they were opened.
  if (!pids_.empty()) read_shares();
}

void Counters::add_descriptors(std::vector<pollfd>& descriptors) const {
  if (ended_) ended_->add_descriptors(descriptors);
}

void Counters::drain() {
  if (ended_) ended_->drain();
}

std::vector<Counters::Share> Counters::read_shares() {
  std::vector<Share> shares;
  size_t number = 0;
  set_.for_each_descriptor([&](size_t event, recorder::Place place, const Descriptor& descriptor) {
    if (number == previous_.size()) previous_.emplace_back();
    RawCount& before = previous_[number++];
    RawCount now;
    // A pinned event that lost its counter has nothing to read.
    if (::read(descriptor.get(), &now, sizeof(now)) != sizeof(now)) return;
    shares.push_back(
        {event,
         place,
         {now.value - before.value, now.enabled_ns - before.enabled_ns, now.running_ns - before.running_ns}});
    before = now;
  });
  if (!is_by_cpu_) return shares;
  // A task's counter for one CPU also waits while the task is on another.
  std::vector<Share> joined(set_.events().size());
  for (const auto& [event, place, raw] : shares) {
    RawCount& sum = joined[event].raw;
    joined[event].event = event;
    sum.value += raw.value;
    sum.running_ns += raw.running_ns;
    sum.enabled_ns = std::max({sum.enabled_ns, raw.enabled_ns, sum.running_ns});
  }
  return joined;
}

// Each share is scaled by itself, since threads and CPUs differ in how long they waited for a counter.
std::vector<Count> Counters::read() {
  drain();
  std::vector<Count> counts(events_.size());
  for (const recorder::OpenedEvent& opened : set_.events()) counts[opened.spec_index].is_supported = true;
  for (const auto& [event, place, raw] : read_shares()) {
    const recorder::OpenedEvent& opened = set_.events()[event];
    const double value = can_be_scaled(opened.spec, place) ? raw.scaled() : static_cast<double>(raw.value);
    Count& count = counts[opened.spec_index];
    count.value += value;
    count.enabled_ns += raw.enabled_ns;
    count.running_ns += raw.running_ns;
    if (!running_.empty()) {
      if (!count.parts) count.parts.emplace();
      (*count.parts)[running_.contains(place.tid) ? running_.at(place.tid) : kApplication] += value;
    } else if (ended_ && ended_->saw_jvm() && ended_->is_whole()) {
      const double factor = raw.value == 0 ? 0 : value / static_cast<double>(raw.value);
      std::ranges::transform(ended_->parts_of(event, raw.value), count.parts.emplace().begin(),
                             [&](uint64_t part) { return static_cast<double>(part) * factor; });
    }
  }
  return counts;
}

}  // namespace jitprof::counting
