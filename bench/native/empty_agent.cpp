// An agent that asks for the code events and does nothing with them: the cost that no such agent can avoid.

#include <jvmti.h>

extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char*, void*) {
  jvmtiEnv* jvmti = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_compiled_method_load_events = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.CompiledMethodLoad = [](auto...) {};
  callbacks.DynamicCodeGenerated = [](auto...) {};
  const bool failed = jvmti->AddCapabilities(&capabilities) ||
                      jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks)) ||
                      jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, nullptr) ||
                      jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, nullptr);
  return failed ? JNI_ERR : JNI_OK;
}
