#pragma once

#include <poll.h>

#include <deque>
#include <unordered_map>

#include "perfdata/metadata.h"
#include "recorder/events/event_set.h"
#include "recorder/events/kernel_ring.h"
#include "recorder/stream.h"

namespace jitprof::recorder {

/// A recording's events, open on every CPU of a scope. They share one ring per CPU.
class KernelEvents {
 public:
  /// `command` is held before its exec, and is used only if the scope is the command. Throws Error or EventsRefused.
  KernelEvents(const std::vector<EventSpec>& specs, const Sampling& sampling, const Scope& scope, pid_t command);
  KernelEvents(const KernelEvents&) = delete;
  KernelEvents& operator=(const KernelEvents&) = delete;

  /// As the kernel has them, without optional ones that would not open.
  const std::vector<perfdata::Event>& events() const { return events_; }
  bool kernel_refused() const { return sets_.front().events().front().kernel_refused; }
  std::vector<std::string> notes() const;
  /// What readers need to know about these events beside their attrs.
  void add_features(perfdata::Features& features) const;

  /// No record is written before this, nor for a command before its exec. Throws Error.
  void start();

  void add_sources(std::vector<Source*>& sources);
  /// One for each ring. They become readable when it is time to empty it.
  void add_descriptors(std::vector<pollfd>& descriptors) const;
  /// `own` starts with what add_descriptors() added.
  void after_poll(std::span<const pollfd> own);
  /// Whether no task is left to follow.
  bool has_ended() const;

  /// The largest share of one ring that was read since the last call.
  double take_highest_fill();

  void stop();
  /// The kernel reports a loss only with its next record, so the last one has to be asked for.
  void deliver_unreported_loss(Stage& stage);

 private:
  struct RingSource final : Source {
    RingSource(KernelEvents& events, KernelRing mapped, std::vector<const Descriptor*> descriptors)
        : owner(events), ring(std::move(mapped)), writers(std::move(descriptors)) {}
    std::optional<uint64_t> front_time() override;
    void deliver_front(Stage& stage) override;

    KernelEvents& owner;
    KernelRing ring;
    std::vector<const Descriptor*> writers;
  };
  struct Origin {
    uint32_t event;
    int cpu;  ///< inverted for the tracker, which does not echo the first event
  };

  void map_rings(size_t size);
  void deliver(Bytes record, Stage& stage);
  bool is_echo(uint32_t tid, uint64_t id);
  bool is_echo(Bytes record);
  void forget(uint32_t tid);

  /// A second one only tracks tasks and mappings. Its records pass as the first event's.
  std::vector<EventSet> sets_;
  std::vector<perfdata::Event> events_;
  std::unordered_map<uint64_t, Origin> origins_;
  /// By thread, event and CPU.
  std::map<std::tuple<uint32_t, uint32_t, int>, uint64_t> heard_ids_;
  std::deque<uint32_t> ended_tids_;
  std::map<int, std::vector<const Descriptor*>> writers_by_cpu_;
  size_t wanted_ring_size_;
  std::vector<RingSource> rings_;
  uint64_t reported_lost_ = 0;
};

}  // namespace jitprof::recorder
