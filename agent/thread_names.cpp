#include "agent/thread_names.h"

namespace jitprof::agent {

void ThreadNames::remember(JNIEnv* jni, jthread thread, uint32_t tid) {
  jvmtiThreadInfo info{};
  if (tid == 0 || jvmti_->GetThreadInfo(thread, &info) != JVMTI_ERROR_NONE) return;
  link_.name_thread(tid, JvmtiOwned<char>(jvmti_, info.name).text());
  // Another thread may rename this one, and must then know its id.
  jvmti_->SetThreadLocalStorage(thread, reinterpret_cast<void*>(uintptr_t{tid}));
  jni->DeleteLocalRef(info.thread_group);
  jni->DeleteLocalRef(info.context_class_loader);
}

void ThreadNames::name_early_threads(JNIEnv* jni) {
  JvmtiOwned<jthread> threads(jvmti_);
  jint count = 0;
  if (jvmti_->GetAllThreads(&count, threads.out()) != JVMTI_ERROR_NONE) return;
  for (jthread thread : std::span(threads.get(), count)) {
    void* known = nullptr;
    // Those that another agent started were announced, and may end at any moment.
    if (jvmti_->GetThreadLocalStorage(thread, &known) == JVMTI_ERROR_NONE && known == nullptr) {
      remember(jni, thread, access_.thread_id(jni, thread));
    }
    jni->DeleteLocalRef(thread);
  }
}

void ThreadNames::renamed(JNIEnv* jni, jthread thread, jstring name) {
  void* tid = nullptr;
  if (!link_.connected() || name == nullptr || jni->ExceptionCheck() == JNI_TRUE) return;
  if (jvmti_->GetThreadLocalStorage(thread, &tid) != JVMTI_ERROR_NONE || tid == nullptr) return;
  // A character takes up to three bytes.
  std::array<char, channel::kMaxMessageText + 1> text{};
  jni->GetStringUTFRegion(name, 0, std::min<jsize>(jni->GetStringLength(name), channel::kMaxMessageText / 3),
                          text.data());
  link_.name_thread(reinterpret_cast<uintptr_t>(tid), text.data());
}

}  // namespace jitprof::agent
