#pragma once

#include "agent/code_output.h"
#include "agent/vm_access.h"

namespace jitprof::agent {

/// Makes the one writer of this JVM's dump. With no files, it waits for the recorder's. Null, after a complaint, if
/// that fails.
CodeOutput* prepare_code_events(JavaVM* vm, jvmtiEnv* jvmti, VmAccess& access, RecorderLink& link, DumpFiles files,
                                SizeCap cap);

/// After prepare_code_events(), while the JVM starts. It takes the callbacks of its environment.
void enable_code_events(jvmtiEnv* jvmti);

/// Writes the dump's end, if there is one.
void finish_code_events();

}  // namespace jitprof::agent
