#pragma once

#include "channel/ring.h"

namespace jitprof::recorder {

/// What a JVM's agent takes off the recorder's hands.
struct AgentHelp {
  /// Set if it describes code, and so reports unloads.
  const channel::SharedMemory* shared = nullptr;
  bool names_threads = false;
};

}  // namespace jitprof::recorder
