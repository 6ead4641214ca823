#pragma once

#include "agent/code_output.h"
#include "agent/thread_timers.h"
#include "agent/vm_access.h"

namespace jitprof::agent {

/// All that the agent does for a recorder, from its greeting until it leaves or is killed. Then nothing of it is
/// left running, and another recorder may come.
class Visit {
 public:
  /// Claims the visit and connects.
  channel::AttachResult open(const channel::Invitation& invitation, const channel::SocketAddress& address);
  /// After a successful open(). `output` takes the recorder's files, and is null unless `dump` asks for them.
  /// False if the visit is over already.
  bool begin(VmAccess& access, channel::DumpPlace dump, CodeOutput* output, bool names_threads);

  RecorderLink& link() { return link_; }
  ThreadTimers& timers() { return timers_; }

 private:
  void serve();
  void end();

  RecorderLink link_;
  ThreadTimers timers_{link_};
  std::atomic<bool> is_claimed_ = false;
  CodeOutput* output_ = nullptr;
  /// The VM's DebugNonSafepoints, if this visit has switched it on.
  bool* fine_scopes_ = nullptr;
};

}  // namespace jitprof::agent
