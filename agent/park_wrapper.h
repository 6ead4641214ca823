#pragma once

#include <jvmti.h>

namespace jitprof::agent {

/// Unsafe.park, through which every lock of java.util.concurrent waits. No compiler replaces calls to it.
using Park = void (*)(JNIEnv*, jobject unsafe, jboolean is_absolute, jlong time);

/// Binds Unsafe.park to `wrapper` for good, once `original` is set. Call it once, in the live phase, with an
/// environment whose NativeMethodBind callback is on_park_bind. False if nothing was changed.
bool wrap_park(jvmtiEnv* jvmti, JNIEnv* jni, Park wrapper, Park& original);

void on_park_bind(jvmtiEnv*, JNIEnv*, jthread, jmethodID method, void* address, void** replacement);

}  // namespace jitprof::agent
