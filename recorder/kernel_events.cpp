#include "recorder/kernel_events.h"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/error.h"
#include "perfdata/record_encoder.h"

namespace jitprof::recorder {
namespace {

/// What kernel.perf_event_mlock_kb gives every user for each CPU.
constexpr size_t kUsualRingSize = 512 << 10;
constexpr size_t kSmallestRingSize = 128 << 10;
/// A sample takes the whole size of its stack copy, used or not. This holds 64 of the largest.
constexpr size_t kRingSizeForStacks = 4 << 20;
constexpr size_t kMostRingMemory = 32 << 20;

size_t wanted_ring_size(const perf_event_attr& attr, size_t cpu_count) {
  if (attr.sample_stack_user == 0) return kUsualRingSize;
  return std::clamp(std::bit_floor(kMostRingMemory / cpu_count), kUsualRingSize, kRingSizeForStacks);
}

}  // namespace

KernelEvents::KernelEvents(const std::vector<EventSpec>& specs, const Sampling& sampling, pid_t pid) {
  const std::vector<int> cpus = online_cpus();
  for (const EventSpec& spec : specs) {
    const OpenedEvent& opened =
        opened_.emplace_back(open_event(spec, make_attr(spec, sampling, opened_.size(), specs.size()), pid, cpus));
    perfdata::Event& event =
        events_.emplace_back(perfdata::Event{.attr = opened.attr, .name = opened.spec.full_name()});
    for (const Descriptor& descriptor : opened.per_cpu) {
      if (ioctl(descriptor.get(), PERF_EVENT_IOC_ID, &event.ids.emplace_back()) != 0) throw_system_error("ioctl");
    }
  }
  map_rings();
}

void KernelEvents::map_rings() {
  const std::vector<Descriptor>& owners = opened_.front().per_cpu;
  for (size_t size = wanted_ring_size(opened_.front().attr, owners.size()); rings_.size() < owners.size();) {
    if (std::optional<KernelRing> ring = KernelRing::map(owners[rings_.size()], size)) {
      rings_.emplace_back(*this, std::move(*ring));
    } else if ((size /= 2) >= kSmallestRingSize) {
      rings_.clear();
    } else {
      throw Error(
          fmt::format("cannot lock {} KiB for each CPU's samples: {}", kSmallestRingSize >> 10, std::strerror(errno)),
          "End your other recordings, or allow more with: sudo sysctl kernel.perf_event_mlock_kb=8192");
    }
  }
  for (const OpenedEvent& event : std::span(opened_).subspan(1)) {
    for (size_t cpu = 0; cpu < owners.size(); ++cpu) {
      if (ioctl(event.per_cpu[cpu].get(), PERF_EVENT_IOC_SET_OUTPUT, owners[cpu].get()) != 0)
        throw_system_error("ioctl");
    }
  }
}

void KernelEvents::add_sources(std::vector<Source*>& sources) {
  for (RingSource& ring : rings_) sources.push_back(&ring);
}

void KernelEvents::add_descriptors(std::vector<pollfd>& descriptors) const {
  for (const Descriptor& owner : opened_.front().per_cpu) descriptors.push_back({.fd = owner.get(), .events = POLLIN});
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

void KernelEvents::deliver(Bytes record, Stage& stage) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_LOST) reported_lost_ += perfdata::decode_lost(record).value().count;
  if (type != PERF_RECORD_SAMPLE) return stage.on_record(record);
  uint32_t event = 0;
  if (events_.size() > 1) {
    const uint64_t id = perfdata::event_id_of(record, events_.front().attr);
    while (event + 1 < events_.size() && std::ranges::count(events_[event].ids, id) == 0) ++event;
  }
  stage.on_sample(event, perfdata::decode_sample(record, events_[event].attr).value());
}

void KernelEvents::stop() {
  for (const OpenedEvent& event : opened_) {
    for (const Descriptor& descriptor : event.per_cpu) ioctl(descriptor.get(), PERF_EVENT_IOC_DISABLE, 0);
  }
}

void KernelEvents::deliver_unreported_loss(Stage& stage) {
  uint64_t lost = 0;
  for (const OpenedEvent& event : opened_) {
    for (const Descriptor& descriptor : event.per_cpu) {
      // A kernel without PERF_FORMAT_LOST fills in only the first.
      std::array<uint64_t, 2> count_and_lost{};
      if (read(descriptor.get(), count_and_lost.data(), sizeof(count_and_lost)) > 0) lost += count_and_lost[1];
    }
  }
  if (lost <= reported_lost_) return;
  const uint64_t id = events_.front().ids.front();
  Encoder record;
  perfdata::encode_lost(record, events_.front().attr, {.id = id, .count = lost - reported_lost_},
                        {.time = now_ns(), .id = id});
  deliver(record.view(), stage);
}

}  // namespace jitprof::recorder
