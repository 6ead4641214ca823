// The native methods of KnownPoints.java, built without frame pointers.

#include <jni.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <csignal>

namespace {

pthread_t remembered;
std::atomic<bool> is_in_handler;

}  // namespace

extern "C" {

// Its frame holds the secret, and its frame pointer's register holds no frame.
[[gnu::noinline]] void call_java(JNIEnv* jni, jclass type) {
  const volatile char secret[] = "SECRET!!";  // NOLINT(modernize-avoid-c-arrays)
  static jmethodID method = nullptr;
  if (method == nullptr) method = jni->GetStaticMethodID(type, "outer", "()V");
  asm volatile("mov $1, %%ebp" ::: "rbp");
  jni->CallStaticVoidMethod(type, method);
  static_cast<void>(secret[0]);
}

void spin_in_handler(int) {
  is_in_handler = true;
  while (is_in_handler) continue;
}

// NOLINTBEGIN(readability-identifier-naming): JNI gives these names.
JNIEXPORT void Java_KnownPoints_callBack(JNIEnv* jni, jclass type) {
  call_java(jni, type);
  jni->ExceptionCheck();
}

JNIEXPORT void Java_KnownPoints_rememberThread(JNIEnv*, jclass) { remembered = pthread_self(); }

JNIEXPORT void Java_KnownPoints_enterSignalHandler(JNIEnv*, jclass) {
  std::signal(SIGRTMIN, spin_in_handler);
  pthread_kill(remembered, SIGRTMIN);
  while (!is_in_handler) sched_yield();
}

JNIEXPORT void Java_KnownPoints_leaveSignalHandler(JNIEnv*, jclass) { is_in_handler = false; }
// NOLINTEND(readability-identifier-naming)
}
