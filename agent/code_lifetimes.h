#pragma once

#include <atomic>

#include "agent/index_map.h"
#include "agent/mutex.h"
#include "agent/vm_access.h"

namespace jitprof::agent {

/// Dates each unload, so that it divides the samples of the freed code from those of the next code at its address.
///
/// From JDK 20 only the collector frees code. Such code has not run since the collection's latest pause began, and its
/// successor cannot have run before, so that time is exact. But the event waits in the Service Thread's queue, where
/// later pauses can overtake it. So when events may be waiting, a pause first looks which code is gone already.
///
/// The sweeper of older JDKs frees an address a whole pass after it queues the event, so there the event's time does,
/// unless the code is gone by then. That is the work of a concurrent collector if a pause was recent.
class CodeLifetimes {
 public:
  CodeLifetimes(VmAccess& access, bool collector_frees_code)
      : access_(access), collector_frees_code_(collector_frees_code) {}

  void loaded(uint64_t address, VmAccess::Compilation compilation, bool replayed);
  jitdump::Unload unloaded(uint64_t address);

  void collection_started();
  void collection_finished();

  /// The JVM drops the events that are still queued when it dies, so this gives them up to 100 ms.
  void wait_for_queued_events() const;
  /// The unloads whose events never came.
  PodVector<jitdump::Unload> unreported_unloads();

 private:
  struct Code {
    uint64_t address;
    /// No blob once the unload is reported.
    VmAccess::Compilation compilation;
    uint64_t freed_at;
  };

  Code* find(uint64_t address);
  void forget_reported();
  uint64_t time_of_freeing(uint64_t now) const;
  void date_if_freed(Code& code, uint64_t now);
  void date_freed_code(uint64_t now);

  VmAccess& access_;
  const bool collector_frees_code_;
  std::atomic<uint32_t> service_thread_ = 0;
  std::atomic<uint64_t> event_count_ = 0;
  /// When the latest event came, or the latest pause ended.
  std::atomic<uint64_t> busy_at_ = 0;

  // Pauses take it, so it is never held during a call into the JVM.
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  PodVector<Code> code_;
  IndexMap index_;
  size_t reported_count_ = 0;
  uint64_t pause_started_at_ = 0;
  uint64_t looks_paid_until_ = 0;
};

}  // namespace jitprof::agent
