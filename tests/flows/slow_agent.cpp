// Holds up the JVM's Service Thread, as a large program's flood of events does, so that every agent's events come late.

#include <jvmti.h>
#include <unistd.h>

extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char*, void*) {
  jvmtiEnv* jvmti = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_compiled_method_load_events = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.CompiledMethodUnload = [](jvmtiEnv*, jmethodID, const void*) { usleep(100); };
  jvmti->AddCapabilities(&capabilities);
  jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks));
  return jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_UNLOAD, nullptr);
}
