#pragma once

#include <poll.h>

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "counting/count.h"
#include "recorder/events/event_set.h"
#include "recorder/events/kernel_ring.h"
#include "recorder/stream.h"

namespace jitprof::counting {

/// Splits a command's counts by its threads' names. Each thread reports its own counts as it ends, so that needs no
/// agent and no further hardware counter.
class EndedThreads {
 public:
  /// Has an inherited counter report for each thread.
  static void prepare(perf_event_attr& attr);

  /// `counters` are open by CPU. Throws Error if the kernel refuses the rings.
  EndedThreads(const recorder::EventSet& counters, pid_t command);
  EndedThreads(const EndedThreads&) = delete;
  EndedThreads& operator=(const EndedThreads&) = delete;

  /// They become readable when it is time to drain.
  void add_descriptors(std::vector<pollfd>& descriptors) const;
  void drain();

  bool saw_jvm() const { return saw_jvm_; }
  bool saw_java() const { return saw_java_; }
  /// False while threads still run, or if some reports did not fit in their ring.
  bool is_whole() const { return !has_lost_ && running_tasks_ == 0; }
  /// `total` is the counter's own value, before scaling.
  ByPart<uint64_t> parts_of(size_t event, uint64_t total) const;

 private:
  struct Ring final : recorder::Source {
    Ring(EndedThreads& threads, const Descriptor& descriptor, const perf_event_attr& layout, size_t index);
    std::optional<uint64_t> front_time() override;
    void deliver_front(recorder::Stage& stage) override;

    EndedThreads& owner;
    recorder::KernelRing ring;
    int writer;
    const perf_event_attr& attr;
    size_t event;
  };

  void take(Bytes record, size_t event);

  uint32_t command_;
  recorder::EventSet tracker_;
  std::deque<Descriptor> twins_;
  std::deque<Ring> rings_;
  std::unordered_map<uint32_t, Part> vm_threads_;
  std::unordered_set<uint32_t> jvms_;
  std::vector<ByPart<uint64_t>> sums_;
  int64_t running_tasks_ = 1;
  bool saw_jvm_ = false;
  bool saw_java_ = false;
  bool has_lost_ = false;
};

/// Every HotSpot that names its threads has this one.
inline constexpr std::string_view kVmThread = "VM Thread";

/// kApplication unless HotSpot gives that name to a thread of its own.
Part part_of_thread(std::string_view name);

}  // namespace jitprof::counting
