#include "counting/ended_threads.h"

#include <numeric>

#include "base/clock.h"
#include "profile/activity.h"

namespace jitprof::counting {
namespace {

/// For some 680 threads that end at once. Any user may lock 516 KiB for each CPU.
constexpr size_t kRingSize = 32 << 10;

void date_records(perf_event_attr& attr) {
  attr.sample_type = PERF_SAMPLE_TIME;
  attr.sample_id_all = attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
}

perf_event_attr tracker_attr(const recorder::EventSpec& spec, size_t) {
  perf_event_attr attr = recorder::selecting_attr(spec);
  date_records(attr);
  attr.comm = attr.task = 1;
  return attr;
}

recorder::KernelRing map_ring(const Descriptor& owner) {
  std::optional<recorder::KernelRing> ring = recorder::KernelRing::map(owner, kRingSize);
  if (!ring) throw Error("too little memory may be locked", "Count fewer events, or raise: ulimit -l");
  return std::move(*ring);
}

struct NoStage final : recorder::Stage {
  void on_sample(uint32_t, const perfdata::Sample&) override {}
  void on_record(Bytes) override {}
};

}  // namespace

Part part_of_thread(std::string_view name) {
  static_assert(static_cast<Part>(profile::Activity::kOtherVm) == kOtherVm);
  return static_cast<Part>(profile::activity_of_thread(name));
}

void EndedThreads::prepare(perf_event_attr& attr) {
  date_records(attr);
  attr.inherit_stat = 1;
}

EndedThreads::Ring::Ring(EndedThreads& threads, const Descriptor& descriptor, const perf_event_attr& layout,
                         size_t index)
    : owner(threads), ring(map_ring(descriptor)), writer(descriptor.get()), attr(layout), event(index) {}

std::optional<uint64_t> EndedThreads::Ring::front_time() {
  const Bytes record = ring.front();
  return record.empty() ? std::nullopt : std::optional(perfdata::time_of(record, attr));
}

void EndedThreads::Ring::deliver_front(recorder::Stage&) {
  owner.take(ring.front(), event);
  ring.pop();
}

// Each counter gets its own ring, since only its lock keeps threads that end on different CPUs from writing at once.
EndedThreads::EndedThreads(const recorder::EventSet& counters, pid_t command)
    : command_(command),
      tracker_(recorder::parse_events("dummy:u"), tracker_attr, {}, command, recorder::EventSet::Use::kSampling),
      sums_(counters.events().size()) {
  tracker_.for_each_descriptor([&](size_t, recorder::Place, const Descriptor& descriptor) {
    rings_.emplace_back(*this, descriptor, tracker_.events().front().attr, 0);
  });
  counters.for_each_descriptor([&](size_t event, recorder::Place, const Descriptor& counter) {
    rings_.emplace_back(*this, counter, counters.events()[event].attr, event);
  });
  // A twin that is not inherited keeps the kernel from swapping the first thread's counters with a child's, which would
  // then not report. It is never enabled.
  for (const recorder::OpenedEvent& event : counters.events()) {
    recorder::OpenedEvent twin{.spec = event.spec, .attr = event.attr};
    twin.attr.inherit = twin.attr.inherit_stat = twin.attr.enable_on_exec = 0;
    twin.attr.disabled = 1;
    if (!twins_.emplace_back(twin.open({.tid = command}, -1))) twin.explain({.tid = command}, errno);
  }
}

void EndedThreads::add_descriptors(std::vector<pollfd>& descriptors) const {
  for (const Ring& ring : rings_) descriptors.push_back({.fd = ring.writer, .events = POLLIN});
}

void EndedThreads::drain() {
  std::vector<recorder::Source*> sources;
  sources.reserve(rings_.size());
  for (Ring& ring : rings_) sources.push_back(&ring);
  NoStage unused;
  recorder::merge_by_time(sources, now_ns(), unused);
  // The kernel tells of a loss only with a later record, which may never come.
  constexpr double kFull = 0.99;
  for (Ring& ring : rings_) has_lost_ |= ring.ring.take_fill() > kFull;
}

void EndedThreads::take(Bytes record, size_t event) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_READ) {
    Cursor in(record.subspan(perfdata::kRecordHeaderSize));
    Part part = jvms_.contains(in.u32()) ? kApplication : kOutsideJvm;
    if (const auto known = vm_threads_.find(in.u32()); known != vm_threads_.end()) part = known->second;
    sums_[event][part] += in.u64();
  } else if (type == PERF_RECORD_COMM) {
    const perfdata::Comm comm = perfdata::decode_comm(record).value();
    saw_java_ |= comm.name == "java";
    if (const Part part = part_of_thread(comm.name); part != kApplication) vm_threads_[comm.tid] = part;
    if (comm.name == kVmThread) jvms_.insert(comm.pid);
    saw_jvm_ |= !jvms_.empty();
  } else if (type == PERF_RECORD_FORK) {
    // Its number may have been another's.
    const uint32_t tid = perfdata::decode_task(record).value().tid;
    vm_threads_.erase(tid);
    jvms_.erase(tid);
    ++running_tasks_;
  } else if (type == PERF_RECORD_EXIT) {
    --running_tasks_;
  }
  has_lost_ |= type == PERF_RECORD_LOST;
}

// What no thread has reported is the first thread's.
ByPart<uint64_t> EndedThreads::parts_of(size_t event, uint64_t total) const {
  ByPart<uint64_t> parts = sums_[event];
  const uint64_t reported = std::accumulate(parts.begin(), parts.end(), uint64_t{0});
  parts[jvms_.contains(command_) ? kApplication : kOutsideJvm] += total - std::min(total, reported);
  return parts;
}

}  // namespace jitprof::counting
