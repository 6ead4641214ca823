#pragma once

#include <poll.h>

#include <list>
#include <set>

#include "recorder/agents/agent_connection.h"
#include "recorder/agents/agent_help.h"
#include "recorder/process/command.h"

namespace jitprof::recorder {

/// Serves the agents in all JVMs of a recording. Closing it makes those that still run stop.
class AgentHub {
 public:
  AgentHub(const channel::Orders& orders, std::vector<std::string>& notes);

  const channel::Invitation& invitation() const { return invitation_; }
  /// Listens for the JVMs of a command that has these variables.
  Variables invite_command();
  /// Takes the connection of an agent that was attached.
  void admit(Descriptor socket) { agents_.emplace_back(std::move(socket), terms_); }

  /// Before the first serve(). Dumps go to `jit_folder`.
  void begin(std::string jit_folder, std::vector<perfdata::Event> events, LiveObjects& live_objects);

  void add_descriptors(std::vector<pollfd>& descriptors) const;
  void add_sources(std::vector<Source*>& sources);
  /// The largest share of one ring that was read since the last call.
  double take_highest_fill();

  struct Arrival {
    uint32_t pid;
    uint64_t time;
  };
  /// Greets new agents, which it returns, and reads what the others sent.
  std::vector<Arrival> serve();
  /// Lets those JVMs exit that began to wait before `handled_until`. Returns whether any other still waits.
  bool release(uint64_t handled_until);
  void close();

  /// Valid until release().
  AgentHelp help_for(uint32_t pid) const;
  /// The JVM's memory, as its agent has opened it; not open without one.
  Descriptor memory_of(uint32_t pid) const;
  bool has_served(uint32_t pid) const { return served_.contains(pid); }

 private:
  const AgentConnection* agent_in(uint32_t pid) const;
  void handle(AgentConnection& agent, const channel::Packet& packet);
  bool welcome(AgentConnection& agent, const channel::Packet& hello, channel::Attachments& attachments);
  channel::Attachments make_dump_for(AgentConnection& agent);
  void count_drops(const AgentConnection& agent);

  std::vector<std::string>& notes_;
  channel::Invitation invitation_;
  AgentTerms terms_;
  Descriptor listener_;
  std::string jit_folder_;
  std::list<AgentConnection> agents_;
  std::set<uint32_t> served_;
  uint64_t served_at_ = 0;
  std::vector<pollfd> polled_;
};

}  // namespace jitprof::recorder
