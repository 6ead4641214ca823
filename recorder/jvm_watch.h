#pragma once

#include <map>
#include <string>

#include "recorder/agents/agent_hub.h"
#include "recorder/process/process_times.h"

namespace jitprof::recorder {

/// Notices the JVMs whose work a recording does not fully hold, and explains each.
class JvmWatch {
 public:
  explicit JvmWatch(bool expects_agents) : expects_agents_(expects_agents) {}

  void on_record(Bytes record);
  bool has_seen_jvm() const { return !jvms_.empty(); }

  /// Of the processes that still run, which no parent has accounted for.
  CpuTime cpu_time_so_far() const;

  /// At the end of the recording. Returns whether a daemon did some of the work unrecorded.
  bool add_notes(const AgentHub& agents, bool command_ended, std::vector<std::string>& notes) const;

 private:
  struct Daemon {
    std::string_view remedy;
    std::string_view tool;
    uint64_t cpu_ns;
  };

  void find_daemons(std::string_view client);

  bool expects_agents_;
  std::set<uint32_t> with_dump_;
  std::set<uint32_t> processes_;
  std::set<uint32_t> launchers_;
  std::set<uint32_t> jvms_;
  std::set<std::string_view> clients_;
  std::map<uint32_t, Daemon> daemons_;
};

}  // namespace jitprof::recorder
