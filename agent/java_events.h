#pragma once

#include <jni.h>

#include "agent/recorder_link.h"

namespace jitprof::agent {

/// Samples allocations and waits for locks as the link's orders say, until the link is closed. Call it on one of the
/// JVM's threads for each recorder that has been greeted; in a JVM that is still starting, sampling begins at VMInit.
/// It leaves JVMTI alone until some orders need it.
void follow_orders(JavaVM* vm, RecorderLink& link);

}  // namespace jitprof::agent
