#pragma once

#include <poll.h>

#include "perfdata/metadata.h"
#include "recorder/event_opener.h"
#include "recorder/kernel_ring.h"
#include "recorder/stream.h"

namespace jitprof::recorder {

/// A recording's events, open on every CPU for one process and all that it starts. They share one ring per CPU.
class KernelEvents {
 public:
  /// They start counting when `pid` calls exec. Throws Error.
  KernelEvents(const std::vector<EventSpec>& specs, const Sampling& sampling, pid_t pid);

  /// As the kernel has them.
  const std::vector<perfdata::Event>& events() const { return events_; }
  bool kernel_refused() const { return opened_.front().kernel_refused; }

  void add_sources(std::vector<Source*>& sources);
  /// They become readable when a ring is half full.
  void add_descriptors(std::vector<pollfd>& descriptors) const;

  /// The largest share of one ring that was read since the last call.
  double take_highest_fill();


  void stop();
  /// The kernel reports a loss only with its next record, so the last one has to be asked for.
  void deliver_unreported_loss(Stage& stage);

 private:
  struct RingSource final : Source {
    RingSource(KernelEvents& events, KernelRing mapped) : owner(events), ring(std::move(mapped)) {}
    std::optional<uint64_t> front_time() override;
    void deliver_front(Stage& stage) override;

    KernelEvents& owner;
    KernelRing ring;
  };

  void map_rings();
  void deliver(Bytes record, Stage& stage);

  std::vector<OpenedEvent> opened_;
  std::vector<perfdata::Event> events_;
  std::vector<RingSource> rings_;
  uint64_t reported_lost_ = 0;
};

}  // namespace jitprof::recorder
