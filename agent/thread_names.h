#pragma once

#include "agent/recorder_link.h"
#include "agent/vm_access.h"

namespace jitprof::agent {

/// Tells the recorder each thread's Java name. The kernel keeps 15 characters, and JDK 8 does not tell it any.
class ThreadNames {
 public:
  ThreadNames(jvmtiEnv* jvmti, VmAccess& access, RecorderLink& link) : jvmti_(jvmti), access_(access), link_(link) {}

  /// On the thread itself.
  void started(JNIEnv* jni, jthread thread) { remember(jni, thread, current_thread_id()); }
  /// The VM's own threads, which start before any event is sent and never end.
  void name_early_threads(JNIEnv* jni);
  void renamed(JNIEnv* jni, jthread thread, jstring name);

 private:
  void remember(JNIEnv* jni, jthread thread, uint32_t tid);

  jvmtiEnv* jvmti_;
  VmAccess& access_;
  RecorderLink& link_;
};

}  // namespace jitprof::agent
