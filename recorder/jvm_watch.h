#pragma once

#include <map>
#include <string>

#include "jitdump/summary.h"
#include "recorder/agent_hub.h"
#include "recorder/process_times.h"

namespace jitprof::recorder {

/// Notices the JVMs whose work a recording does not fully hold, and explains each.
class JvmWatch {
 public:
  void on_record(Bytes record);

  /// Of the processes that still run, which no parent has accounted for.
  CpuTime cpu_time_so_far() const;

  /// At the end of the recording.
  void add_notes(const AgentHub& agents, bool command_ended, jitdump::Summary& summary) const;

 private:
  struct Daemon {
    std::string_view remedy;
    std::string_view tool;
    uint64_t cpu_ns;
  };

  void find_daemons(std::string_view client);

  std::set<uint32_t> processes_;
  std::set<uint32_t> launchers_;
  std::set<uint32_t> jvms_;
  std::set<std::string_view> clients_;
  std::map<uint32_t, Daemon> daemons_;
};

}  // namespace jitprof::recorder
