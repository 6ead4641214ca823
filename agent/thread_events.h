#pragma once

#include "agent/visit.h"

namespace jitprof::agent {

/// While the JVM starts: from then on, tells the recorder of each thread's name and each collection. It takes the
/// callbacks of the environment.
void enable_thread_events(jvmtiEnv* jvmti, VmAccess& access, Visit& visit);

}  // namespace jitprof::agent
