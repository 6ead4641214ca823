#include "agent/thread_events.h"

#include "agent/lasting.h"
#include "agent/thread_names.h"

namespace jitprof::agent {
namespace {

using SetNativeThreadName = void (*)(JNIEnv*, jobject, jstring);

struct Watcher {
  Visit& visit;
  ThreadNames names;
  SetNativeThreadName set_native_thread_name;
};

Watcher* watcher = nullptr;

constexpr std::array kEvents = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_THREAD_START, JVMTI_EVENT_NATIVE_METHOD_BIND,
                                JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH};

// Only one of the JVM's threads may switch events off, so the first one to start after the visit does it.
void on_thread_start(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread) {
  if (!watcher->visit.link().connected()) return set_events(jvmti, JVMTI_DISABLE, kEvents);
  watcher->names.started(jni, thread);
  watcher->visit.timers().cover_this_thread();
}

// Thread.setName has no event, but calls this native method.
void on_native_bind(jvmtiEnv*, JNIEnv*, jthread, jmethodID, void* address, void** replacement) {
  if (address != reinterpret_cast<void*>(watcher->set_native_thread_name)) return;
  const SetNativeThreadName wrapper = [](JNIEnv* jni, jobject thread, jstring name) {
    watcher->set_native_thread_name(jni, thread, name);
    watcher->names.renamed(jni, thread, name);
  };
  *replacement = reinterpret_cast<void*>(wrapper);
}

}  // namespace

void enable_thread_events(jvmtiEnv* jvmti, VmAccess& access, Visit& visit) {
  watcher = make_lasting<Watcher>(Watcher{
      .visit = visit,
      .names = {jvmti, access, visit.link()},
      .set_native_thread_name = reinterpret_cast<SetNativeThreadName>(access.symbol("JVM_SetNativeThreadName"))});
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_garbage_collection_events = 1;
  capabilities.can_generate_native_method_bind_events = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = [](jvmtiEnv*, JNIEnv* jni, jthread) { watcher->names.name_early_threads(jni); };
  callbacks.ThreadStart = on_thread_start;
  callbacks.NativeMethodBind = on_native_bind;
  callbacks.GarbageCollectionStart = [](jvmtiEnv*) { watcher->visit.link().collection_started(); };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv*) { watcher->visit.link().collection_finished(); };
  if (!enable_events(jvmti, capabilities, callbacks, kEvents)) {
    visit.link().complain("this JVM does not report its threads");
  }
}

}  // namespace jitprof::agent
