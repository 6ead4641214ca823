#pragma once

// HotSpot's attach protocol, for which the JVM needs no JDK.

#include "channel/protocol.h"
#include "recorder/agents/attach_target.h"

namespace jitprof::recorder {

/// Loads the agent into a running JVM, and returns the agent's connection. Calls `before_touching` once nothing is
/// known to stand in the way. Leaves no file of ours behind. Throws Error, at the latest after some seconds.
Descriptor attach_agent(const AttachTarget& target, const channel::Invitation& invitation,
                        const std::function<void()>& before_touching);

}  // namespace jitprof::recorder
