#include "recorder/events/kernel_events.h"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <climits>

#include "base/clock.h"
#include "base/error.h"
#include "perfdata/feature_sections.h"
#include "perfdata/record_encoder.h"
#include "recorder/events/tracepoints.h"

namespace jitprof::recorder {
namespace {

/// What kernel.perf_event_mlock_kb gives every user for each CPU.
constexpr size_t kUsualRingSize = 512 << 10;
constexpr size_t kSmallestRingSize = 128 << 10;
/// A sample takes the whole size of its stack copy, used or not. This holds 64 of the largest.
constexpr size_t kRingSizeForStacks = 4 << 20;
constexpr size_t kRingSizeForBursts = 32 << 20;

size_t wanted_ring_size(const std::vector<perfdata::Event>& events, size_t share) {
  size_t size = kUsualRingSize;
  for (const perfdata::Event& event : events) {
    const bool has_stacks = event.attr.sample_stack_user != 0;
    if (has_stacks || comes_in_bursts(event.attr)) size = std::max(size, kRingSizeForStacks);
    if (has_stacks && comes_in_bursts(event.attr)) size = kRingSizeForBursts;
  }
  return std::clamp(std::bit_floor(share), kSmallestRingSize, size);
}

bool has_hung_up(int descriptor) {
  pollfd asked{.fd = descriptor};
  return poll(&asked, 1, 0) > 0;
}

}  // namespace

KernelEvents::KernelEvents(const std::vector<EventSpec>& specs, const Sampling& sampling, const Scope& scope,
                           pid_t command) {
  Sampling asked = sampling;
  asked.identifies_events |= !scope.pids.empty();
  // A task maps its code on any CPU, and the first event sees only its own CPUs and cgroup.
  const bool needs_tracker = !scope.cpus.empty() || scope.cgroups.size() > 1 || !specs.front().cpus.empty();
  const auto attr_of = [&](const EventSpec& spec, size_t index) {
    return make_attr(spec, asked, index + (needs_tracker ? 1 : 0), specs.size());
  };
  sets_.emplace_back(specs, attr_of, scope, command, EventSet::Use::kSampling);
  if (needs_tracker) {
    const auto tracker_attr = [&](const EventSpec& spec, size_t) { return make_attr(spec, asked, 0, specs.size()); };
    sets_.emplace_back(parse_events("dummy:u"), tracker_attr, scope.is_system_wide() ? Scope{.all_cpus = true} : scope,
                       command, EventSet::Use::kSampling);
  }
  for (const OpenedEvent& opened : sets_.front().events()) {
    events_.push_back({.attr = opened.attr, .name = opened.spec.full_name()});
  }
  for (const EventSet& set : sets_) {
    set.for_each_descriptor([&](size_t event, Place place, const Descriptor& descriptor) {
      uint64_t& id = events_[event].ids.emplace_back();
      if (ioctl(descriptor.get(), PERF_EVENT_IOC_ID, &id) != 0) throw_system_error("ioctl");
      origins_[id] = {.event = static_cast<uint32_t>(event), .cpu = &set == &sets_.front() ? place.cpu : ~place.cpu};
      writers_by_cpu_[place.cpu].push_back(&descriptor);
    });
  }
  wanted_ring_size_ = wanted_ring_size(events_, sampling.ring_memory / writers_by_cpu_.size());
}

void KernelEvents::map_rings(size_t size) {
  for (const auto& [cpu, writers] : writers_by_cpu_) {
    std::optional<KernelRing> ring = KernelRing::map(*writers.front(), size);
    if (!ring && size == kSmallestRingSize) {
      throw Error(fmt::format("cannot lock {} KiB for each CPU's samples: {}", size >> 10, std::strerror(errno)),
                  "End your other recordings, or allow more with: sudo sysctl kernel.perf_event_mlock_kb=8192");
    }
    if (!ring) {
      rings_.clear();
      return map_rings(size / 2);
    }
    rings_.emplace_back(*this, std::move(*ring), writers);
  }
  for (const RingSource& source : rings_) {
    for (const Descriptor* writer : std::span(source.writers).subspan(1)) {
      if (ioctl(writer->get(), PERF_EVENT_IOC_SET_OUTPUT, source.writers.front()->get()) != 0) {
        throw_system_error("ioctl");
      }
    }
  }
}

std::vector<std::string> KernelEvents::notes() const { return sets_.front().notes(); }

void KernelEvents::add_features(perfdata::Features& features) const {
  std::vector<perfdata::EventGroup> groups;
  std::vector<std::string> tracepoints;
  uint32_t index = 0;
  for (const OpenedEvent& event : sets_.front().events()) {
    if (!event.spec.is_member) groups.push_back({.first = index});
    ++groups.back().size;
    ++index;
    if (!event.spec.tracepoint.empty()) tracepoints.push_back(event.spec.tracepoint);
  }
  std::erase_if(groups, [](const perfdata::EventGroup& group) { return group.size == 1; });
  perfdata::add_groups(groups, features);
  if (!tracepoints.empty()) features.raw[perfdata::kTracingDataFeature] = tracing_data_of(tracepoints);
}

void KernelEvents::start() {
  map_rings(wanted_ring_size_);
  // The tracker first, so that no sample comes before its mapping.
  for (auto set = sets_.rbegin(); set != sets_.rend(); ++set) set->start();
}

void KernelEvents::add_sources(std::vector<Source*>& sources) {
  for (RingSource& ring : rings_) sources.push_back(&ring);
}

// A ring wakes all its writers, so any one that still has a task will do. poll() passes over a negative descriptor.
void KernelEvents::add_descriptors(std::vector<pollfd>& descriptors) const {
  for (const RingSource& source : rings_) {
    descriptors.push_back({.fd = source.writers.empty() ? -1 : source.writers.back()->get(), .events = POLLIN});
  }
}

void KernelEvents::after_poll(std::span<const pollfd> own) {
  for (size_t i = 0; i < std::min(own.size(), rings_.size()); ++i) {
    std::vector<const Descriptor*>& writers = rings_[i].writers;
    if ((own[i].revents & POLLHUP) == 0) continue;
    while (!writers.empty() && has_hung_up(writers.back()->get())) writers.pop_back();
  }
}

bool KernelEvents::has_ended() const {
  return std::ranges::all_of(rings_, [](const RingSource& source) { return source.writers.empty(); });
}

double KernelEvents::take_highest_fill() {
  double highest = 0;
  for (RingSource& source : rings_) highest = std::max(highest, source.ring.take_fill());
  return highest;
}

std::optional<uint64_t> KernelEvents::RingSource::front_time() {
  const Bytes record = ring.front();
  return record.empty() ? std::nullopt : std::optional(perfdata::time_of(record, owner.events_.front().attr));
}

void KernelEvents::RingSource::deliver_front(Stage& stage) {
  owner.deliver(ring.front(), stage);
  ring.pop();
}

// Whichever of a thread's two descriptors speaks first is heard from then on.
bool KernelEvents::is_echo(uint32_t tid, uint64_t id) {
  const auto origin = origins_.find(id);
  if (origin == origins_.end()) return false;
  return heard_ids_.try_emplace({tid, origin->second.event, origin->second.cpu}, id).first->second != id;
}

void KernelEvents::forget(uint32_t tid) {
  heard_ids_.erase(heard_ids_.lower_bound({tid, 0, INT_MIN}), heard_ids_.lower_bound({tid + 1, 0, INT_MIN}));
}

bool KernelEvents::is_echo(Bytes record) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_LOST) return false;
  // Its number may have been another thread's.
  if (type == PERF_RECORD_FORK) forget(perfdata::decode_task(record).value().tid);
  if (type == PERF_RECORD_EXIT) {
    // Not at once, since this record has an echo too.
    constexpr size_t kRememberedExits = 256;
    ended_tids_.push_back(perfdata::decode_task(record).value().tid);
    if (ended_tids_.size() > kRememberedExits) {
      forget(ended_tids_.front());
      ended_tids_.pop_front();
    }
  }
  const perfdata::SampleId source = perfdata::decode_sample_id(record, events_.front().attr).value();
  return is_echo(source.tid, source.id);
}

void KernelEvents::deliver(Bytes record, Stage& stage) {
  const uint32_t type = perfdata::header_of(record).type;
  const bool may_echo = sets_.front().may_count_twice() || sets_.back().may_count_twice();
  if (type == PERF_RECORD_LOST) reported_lost_ += perfdata::decode_lost(record).value().count;
  if (type != PERF_RECORD_SAMPLE) {
    if (!may_echo || !is_echo(record)) stage.on_record(record);
    return;
  }
  const uint32_t event = events_.size() > 1 ? origins_.at(perfdata::event_id_of(record, events_[0].attr)).event : 0;
  const perfdata::Sample sample = perfdata::decode_sample(record, events_[event].attr).value();
  if (!may_echo || !is_echo(sample.tid, sample.id)) stage.on_sample(event, sample);
}

void KernelEvents::stop() {
  for (EventSet& set : sets_) set.stop();
}

void KernelEvents::deliver_unreported_loss(Stage& stage) {
  uint64_t lost = 0;
  for (const EventSet& set : sets_) {
    set.for_each_descriptor([&](size_t, Place, const Descriptor& descriptor) {
      // A kernel without PERF_FORMAT_LOST fills in only the first.
      std::array<uint64_t, 2> count_and_lost{};
      if (read(descriptor.get(), count_and_lost.data(), sizeof(count_and_lost)) > 0) lost += count_and_lost[1];
    });
  }
  if (lost <= reported_lost_) return;
  const uint64_t id = events_.front().ids.front();
  Encoder record;
  perfdata::encode_lost(record, events_.front().attr, {.id = id, .count = lost - reported_lost_},
                        {.time = now_ns(), .id = id});
  deliver(record.view(), stage);
}

}  // namespace jitprof::recorder
