#include "agent/vm_access.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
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

// The sweeper could free a method whose event was still queued: JDK-8173361 and JDK-8212160, mended in 14 and
// 11.0.10. JDK 8 also needs JDK-8305165, from 8u382. It calls itself "25.UPDATE-bBUILD", and JDK 7 "24.UPDATE-bBUILD".
bool has_safe_load_events(std::string_view vm_version) {
  std::array<int, 3> numbers{};
  const char* const end = vm_version.data() + vm_version.size();
  const char* next = vm_version.data();
  for (int& number : numbers) {
    next = std::from_chars(next, end, number).ptr;
    if (next == end || *next != '.') break;
    ++next;
  }
  const auto [major, minor, update] = numbers;
  if (minor > 0 && (major == 24 || major == 25)) return major == 25 && minor >= 382;
  if (major == 11) return update >= 10;
  return major < 9 || major >= 14;
}

}  // namespace jitprof::agent
