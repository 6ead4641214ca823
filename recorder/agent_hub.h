#pragma once

#include <poll.h>

#include <list>
#include <memory>
#include <set>

#include "base/encoder.h"
#include "channel/ring.h"
#include "channel/socket.h"
#include "recorder/command.h"
#include "recorder/stream.h"

namespace jitprof::recorder {

/// The recorder's end of one JVM's channel. As a source, it yields the dump's marker, then thread names as COMM
/// records.
class AgentConnection final : public Source {
 public:
  AgentConnection(Descriptor socket, const perf_event_attr& attr);
  AgentConnection(const AgentConnection&) = delete;
  ~AgentConnection() override;

  std::optional<uint64_t> front_time() override;
  void deliver_front(Stage& stage) override;

  uint32_t pid() const { return pid_; }

 private:
  friend class AgentHub;

  bool map_shared_memory(const Descriptor& memory);

  Descriptor socket_;
  const perf_event_attr& attr_;
  uint32_t pid_;
  /// In another pid namespace, the agent's thread ids are not ours.
  bool shares_thread_ids_ = false;
  channel::SharedMemory* shared_ = nullptr;
  Encoder record_;
  std::optional<uint64_t> farewell_at_;
  bool has_given_up_ = false;
  bool closed_ = false;
};

/// Serves the agents in all JVMs under the command. Closing it makes those that still run stop.
class AgentHub {
 public:
  explicit AgentHub(std::vector<std::string>& notes);

  /// Tells an agent where to find this hub.
  Variables variables() const;

  /// Before the first serve(). Dumps go to `jit_folder`; records have the trailer that `attr` asks for.
  void begin(std::string jit_folder, const perf_event_attr& attr);

  void add_descriptors(std::vector<pollfd>& descriptors) const;
  void add_sources(std::vector<Source*>& sources);

  /// Greets new agents and reads what the others sent.
  void serve();
  /// Lets those JVMs exit that began to wait before `handled_until`. Returns whether any other still waits.
  bool release(uint64_t handled_until);
  void close();

  /// Null without a working agent. Valid until release().
  const channel::SharedMemory* shared_memory(uint32_t pid) const;

  bool has_served(uint32_t pid) const { return served_.contains(pid); }

 private:
  void handle(AgentConnection& agent, const channel::Packet& packet, const channel::Attachments& attachments);
  bool welcome(AgentConnection& agent, const channel::Packet& hello, const Descriptor& memory);
  void count_drops(const AgentConnection& agent);

  std::vector<std::string>& notes_;
  channel::Token name_;
  channel::Token secret_;
  Descriptor listener_;
  std::string jit_folder_;
  perf_event_attr attr_{};
  std::list<AgentConnection> agents_;
  std::set<uint32_t> served_;
  std::vector<pollfd> polled_;
};

}  // namespace jitprof::recorder
