#include "agent/park_wrapper.h"

#include <string_view>

namespace jitprof::agent {
namespace {

using namespace std::string_view_literals;

// HotSpot prints a warning if a method of the JDK is bound anew, unless the native method that does it was called by a
// class of the boot loader. This is such a class:
//
//   final class JitprofBinder { static native void bind(); static void call() { bind(); } }
constexpr std::string_view kBinderClass =
    "\xCA\xFE\xBA\xBE\0\0\0\x31\0\x0B"  // Java 5, ten constants
    "\1\0\15JitprofBinder\7\0\1"        // 1, 2
    "\1\0\20java/lang/Object\7\0\3"     // 3, 4
    "\1\0\4bind\1\0\3()V"               // 5, 6
    "\14\0\5\0\6\12\0\2\0\7"            // 7, 8: the reference to bind
    "\1\0\4call\1\0\4Code"              // 9, 10
    "\0\x30\0\2\0\4\0\0\0\0\0\2"        // no interfaces or fields, two methods
    "\1\x08\0\5\0\6\0\0"                // bind
    "\0\x08\0\11\0\6\0\1"               // call
    "\0\12\0\0\0\20\0\0\0\0\0\0\0\4"    // its code has four bytes:
    "\xB8\0\10\xB1\0\0\0\0"             // invokestatic, return
    "\0\0"sv;

struct Binding {
  jvmtiEnv* jvmti;
  jclass unsafe;
  jmethodID park;
  jmethodID register_natives;
  Park wrapper;
  Park* original;
};

Binding binding{};

bool bind_method(JNIEnv* jni, jclass type, const char* name, const char* signature, void* function) {
  const JNINativeMethod method{const_cast<char*>(name), const_cast<char*>(signature), function};
  return jni->RegisterNatives(type, &method, 1) == JNI_OK;
}

// Only a bind event tells the JVM's own function, and only if the method was bound to another. For that moment park
// returns at once, which it is always allowed to do.
void bind(JNIEnv* jni, jclass) {
  // What could fail must do so before the stand-in is bound, or every parking thread would spin.
  jni->CallStaticVoidMethod(binding.unsafe, binding.register_natives);
  if (jni->ExceptionCheck() == JNI_TRUE) return;
  const Park stand_in = [](JNIEnv*, jobject, jboolean, jlong) {};
  if (!bind_method(jni, binding.unsafe, "park", "(ZJ)V", reinterpret_cast<void*>(stand_in))) return;
  binding.jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_NATIVE_METHOD_BIND, nullptr);
  jni->CallStaticVoidMethod(binding.unsafe, binding.register_natives);
  binding.jvmti->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_NATIVE_METHOD_BIND, nullptr);
}

bool find_park(JNIEnv* jni) {
  jclass unsafe = jni->FindClass("jdk/internal/misc/Unsafe");
  if (unsafe == nullptr) {
    jni->ExceptionClear();
    unsafe = jni->FindClass("sun/misc/Unsafe");
  }
  if (unsafe == nullptr) return false;
  binding.park = jni->GetMethodID(unsafe, "park", "(ZJ)V");
  if (binding.park == nullptr) return false;
  binding.register_natives = jni->GetStaticMethodID(unsafe, "registerNatives", "()V");
  if (binding.register_natives == nullptr) return false;
  binding.unsafe = static_cast<jclass>(jni->NewGlobalRef(unsafe));
  return binding.unsafe != nullptr;
}

void call_bind(JNIEnv* jni) {
  jclass binder =
      jni->DefineClass(nullptr, nullptr, reinterpret_cast<const jbyte*>(kBinderClass.data()), kBinderClass.size());
  if (binder == nullptr || !bind_method(jni, binder, "bind", "()V", reinterpret_cast<void*>(bind))) return;
  if (jmethodID call = jni->GetStaticMethodID(binder, "call", "()V")) jni->CallStaticVoidMethod(binder, call);
}

}  // namespace

void on_park_bind(jvmtiEnv*, JNIEnv*, jthread, jmethodID method, void* address, void** replacement) {
  if (method != binding.park) return;
  *binding.original = reinterpret_cast<Park>(address);
  *replacement = reinterpret_cast<void*>(binding.wrapper);
}

bool wrap_park(jvmtiEnv* jvmti, JNIEnv* jni, Park wrapper, Park& original) {
  binding = {.jvmti = jvmti, .wrapper = wrapper, .original = &original};
  if (find_park(jni)) call_bind(jni);
  jni->ExceptionClear();
  return original != nullptr;
}

}  // namespace jitprof::agent
