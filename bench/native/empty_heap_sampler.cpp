// An agent that asks for heap samples, at the interval in its options, and does nothing with them.

#include <jvmti.h>

#include <cstdlib>

extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void*) {
  jvmtiEnv* jvmti = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_11) != JNI_OK) return JNI_ERR;
  const jvmtiCapabilities capabilities{.can_generate_sampled_object_alloc_events = 1};
  const jvmtiEventCallbacks callbacks{.SampledObjectAlloc = [](auto...) {}};
  const bool failed = jvmti->AddCapabilities(&capabilities) ||
                      jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks)) ||
                      jvmti->SetHeapSamplingInterval(static_cast<jint>(std::strtol(options, nullptr, 10))) ||
                      jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, nullptr);
  return failed ? JNI_ERR : JNI_OK;
}
