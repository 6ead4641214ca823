#include "agent/vm_access.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

namespace jitprof::agent {

VmAccess::VmAccess(JavaVM* vm) {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(vm->functions->GetEnv), &library) == 0) return;
  library_ = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  const auto lookup = [](void* self, const char* name) {
    return reinterpret_cast<uint64_t>(static_cast<VmAccess*>(self)->symbol(name));
  };
  layout_ = hotspot::read_vm_layout(*this, lookup, this);
}

void* VmAccess::symbol(const char* name) const { return library_ != nullptr ? dlsym(library_, name) : nullptr; }

bool VmAccess::read(uint64_t address, void* out, size_t size) {
  // A field of a null object.
  constexpr uint64_t kUnmappedBelow = 65536;
  if (address < kUnmappedBelow) return false;
  std::memcpy(out, reinterpret_cast<const void*>(address), size);
  return true;
}

VmAccess::Compilation VmAccess::add_tier(uint64_t code_address, jitdump::CodeDetails& details) {
  if (!layout_.nmethod_tier || !layout_.nmethod_entry_bci) return {};
  if (heaps_.empty()) heaps_ = hotspot::CodeHeaps(*this, layout_);
  const uint64_t nmethod = heaps_.find_blob(*this, layout_, code_address);
  if (nmethod == 0) return {};
  details.tier = field(nmethod, layout_.nmethod_tier);
  details.compile_id = field(nmethod, layout_.nmethod_compile_id);
  if (signed_field(nmethod, layout_.nmethod_entry_bci) != -1) details.flags |= jitdump::kOnStackReplacement;
  return {.blob = nmethod, .id = details.compile_id};
}

bool VmAccess::is_freed(Compilation compilation) {
  return field(compilation.blob - layout_.block_header_size, layout_.block_used) == 0 ||
         field(compilation.blob, layout_.nmethod_compile_id) != compilation.id;
}

uint32_t VmAccess::thread_id(JNIEnv* jni, jthread thread) {
  jclass type = jni->GetObjectClass(thread);
  jfieldID java_thread = jni->GetFieldID(type, "eetop", "J");
  jni->DeleteLocalRef(type);
  if (java_thread == nullptr) {
    jni->ExceptionClear();
    return 0;
  }
  return field(field(jni->GetLongField(thread, java_thread), layout_.thread_os_thread), layout_.os_thread_id);
}

uint32_t current_thread_id() { return syscall(SYS_gettid); }

jvmtiEnv* new_environment(JavaVM* vm) {
  jvmtiEnv* jvmti = nullptr;
  return vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) == JNI_OK ? jvmti : nullptr;
}

void set_events(jvmtiEnv* jvmti, jvmtiEventMode mode, std::span<const jvmtiEvent> events) {
  for (const jvmtiEvent event : events) jvmti->SetEventNotificationMode(mode, event, nullptr);
}

bool enable_events(jvmtiEnv* jvmti, const jvmtiCapabilities& capabilities, const jvmtiEventCallbacks& callbacks,
                   std::span<const jvmtiEvent> events) {
  if (jvmti->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE ||
      jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks)) != JVMTI_ERROR_NONE) {
    return false;
  }
  set_events(jvmti, JVMTI_ENABLE, events);
  return true;
}

}  // namespace jitprof::agent
