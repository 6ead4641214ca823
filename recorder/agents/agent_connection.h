#pragma once

#include "base/encoder.h"
#include "base/pod_vector.h"
#include "channel/ring.h"
#include "channel/socket.h"
#include "perfdata/metadata.h"
#include "recorder/output/live_objects.h"
#include "recorder/process/thread_ids.h"

namespace jitprof::recorder {

/// What agents are asked for, and where in the recording it goes.
struct AgentTerms {
  channel::Orders orders;
  std::vector<perfdata::Event> events;
  LiveObjects* live_objects = nullptr;
};

/// The recorder's end of one JVM's channel. As a source, it yields the dump's marker, then what the ring holds: thread
/// names as COMM records, and samples.
class AgentConnection final : public Source {
 public:
  AgentConnection(Descriptor socket, const AgentTerms& terms);
  AgentConnection(const AgentConnection&) = delete;
  ~AgentConnection() override;

  std::optional<uint64_t> front_time() override;
  void deliver_front(Stage& stage) override;

  uint32_t pid() const { return pid_; }

 private:
  friend class AgentHub;

  bool map_shared_memory(const Descriptor& memory);
  void deliver_name(uint32_t tid, Bytes name, Stage& stage) const;
  void deliver_timer_sample(perfdata::Sample sample, Stage& stage);
  void deliver_java_sample(perfdata::Sample sample, Bytes signature, Stage& stage);
  /// `time` is before the batch's end. Adds a record for the samples that the ring has dropped since the last one.
  void begin_batch(uint64_t time);
  /// On our clock.
  uint64_t time_of(uint64_t claimed) const;

  Descriptor socket_;
  const AgentTerms& terms_;
  uint32_t pid_;
  ThreadIds ids_;
  int64_t clock_offset_;
  channel::Packet hello_;
  channel::SharedMemory* shared_ = nullptr;
  channel::Ring ring_;
  /// The JVM's /proc/self/mem.
  Descriptor memory_;
  /// Comes before the ring's entries.
  Encoder record_;
  /// Of the ring's front: a copy, which the JVM cannot change once it is checked.
  channel::Message message_{};
  uint64_t batch_time_ = 0;
  size_t batch_size_ = 0;
  PodVector<char> class_name_;
  uint64_t counted_loss_ = 0;
  uint64_t system_ns_ = 0;
  std::optional<uint64_t> farewell_at_;
  bool has_said_farewell_ = false;
  bool has_refused_ = false;
  bool has_given_up_ = false;
  bool closed_ = false;
};

}  // namespace jitprof::recorder
