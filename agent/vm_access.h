#pragma once

#include <jvmti.h>

#include <span>

#include "hotspot/code_heaps.h"
#include "hotspot/vm_flags.h"
#include "jitdump/side_format.h"

namespace jitprof::agent {

/// Frees what JVMTI allocated.
template <typename T>
class JvmtiOwned {
 public:
  explicit JvmtiOwned(jvmtiEnv* jvmti, T* value = nullptr) : jvmti_(jvmti), value_(value) {}
  JvmtiOwned(const JvmtiOwned&) = delete;
  JvmtiOwned& operator=(const JvmtiOwned&) = delete;
  ~JvmtiOwned() {
    if (value_ != nullptr) jvmti_->Deallocate(reinterpret_cast<unsigned char*>(value_));
  }

  T** out() { return &value_; }
  T* get() const { return value_; }
  std::string_view text() const { return value_ != nullptr ? value_ : ""; }

 private:
  jvmtiEnv* jvmti_;
  T* value_;
};

/// The few facts that JVMTI does not give, read from HotSpot's own tables. Another VM gives none of them.
class VmAccess : private hotspot::Memory {
 public:
  explicit VmAccess(JavaVM* vm);

  /// One of the symbols that the VM's library exports, or null.
  void* symbol(const char* name) const;
  hotspot::VmFlag flag(std::string_view name) { return hotspot::find_flag(*this, layout_, name); }

  /// Tells one compiled method from all others that ever lie at its address.
  struct Compilation {
    uint64_t blob = 0;  ///< 0 if unknown
    uint32_t id = 0;
  };

  /// Only during the code's load event, which keeps it alive. For one thread at a time.
  Compilation add_tier(uint64_t code_address, jitdump::CodeDetails& details);
  /// Safe at any time, since the code cache never gives memory back.
  bool is_freed(Compilation compilation);

  /// The id of a thread that cannot end meanwhile, or 0.
  uint32_t thread_id(JNIEnv* jni, jthread thread);

 private:
  bool read(uint64_t address, void* out, size_t size) override;

  void* library_ = nullptr;
  hotspot::VmLayout layout_;
  hotspot::CodeHeaps heaps_;
};

uint32_t current_thread_id();

/// Null if the JVM has none to give. From JDK 21, just having one slows virtual threads for good.
jvmtiEnv* new_environment(JavaVM* vm);
void set_events(jvmtiEnv* jvmti, jvmtiEventMode mode, std::span<const jvmtiEvent> events);
/// False if the JVM lacks a capability.
bool enable_events(jvmtiEnv* jvmti, const jvmtiCapabilities& capabilities, const jvmtiEventCallbacks& callbacks,
                   std::span<const jvmtiEvent> events);

}  // namespace jitprof::agent
