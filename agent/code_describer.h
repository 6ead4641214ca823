#pragma once

#include <jvmti.h>
#include <jvmticmlr.h>

#include "agent/code_output.h"
#include "agent/index_map.h"
#include "agent/vm_access.h"

namespace jitprof::agent {

struct LoadEvent {
  jmethodID method;
  Bytes code;
  const void* compile_info;
  /// Sent again on our request, so compiled before the JVM kept scopes for us.
  bool replayed;
};

/// Turns load events into descriptions with names, lines and inline chains.
/// A jmethodID is safe to resolve only during its event, so that is done here, on the JVM's thread.
class CodeDescriber {
 public:
  CodeDescriber(JavaVM* vm, jvmtiEnv* jvmti, VmAccess& access, CodeOutput& output)
      : vm_(vm), jvmti_(jvmti), access_(access), output_(output) {}

  VmAccess::Compilation describe_method(const LoadEvent& event);
  void describe_stub(std::string_view name, Bytes code);

 private:
  struct KnownMethod {
    jmethodID id;
    uint32_t number;
    uint32_t first_line = 0;
    uint32_t line_count = 0;
    /// The lines are those of this event only.
    uint64_t lines_read_in_event = 0;
  };

  /// Null if the JVM does not know the method. Valid until the next call.
  KnownMethod* find_method(jmethodID id);
  KnownMethod* learn_method(jmethodID id);
  void limit_memory();
  bool is_native(jmethodID id);
  void read_lines(KnownMethod& method);
  uint32_t line_at(KnownMethod& method, jint bci);

  uint32_t intern_scope(uint32_t caller, jmethodID id, jint bci);
  void collect_scopes(const jvmtiCompiledMethodLoadInlineRecord& record, Bytes code);

  JavaVM* vm_;
  jvmtiEnv* jvmti_;
  VmAccess& access_;
  CodeOutput& output_;

  // A replay runs beside the Service Thread.
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  uint64_t event_count_ = 0;
  PodVector<KnownMethod> methods_;
  IndexMap method_index_;
  size_t method_bytes_ = 0;

  // The current event's.
  PodVector<jvmtiLineNumberEntry> lines_;
  PodVector<jitdump::Scope> scopes_;
  IndexMap scope_index_;
  PodVector<jitdump::ScopeRange> ranges_;
  PodVector<uint32_t> chain_;
};

}  // namespace jitprof::agent
