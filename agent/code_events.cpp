// Which of the JVM's events about code goes where.

#include "agent/code_events.h"

#include "agent/code_describer.h"
#include "agent/code_lifetimes.h"
#include "agent/lasting.h"

namespace jitprof::agent {
namespace {

/// From JDK 20 only the collector frees compiled code.
constexpr jint kFirstVersionWithoutSweeper = 20;

bool collector_frees_code(jvmtiEnv* jvmti) {
  jint version = 0;
  jvmti->GetVersionNumber(&version);
  return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR >= kFirstVersionWithoutSweeper;
}

struct Reporter {
  Reporter(JavaVM* vm, jvmtiEnv* jvmti, VmAccess& access, RecorderLink& recorder)
      : link(recorder),
        output(link),
        describer(vm, jvmti, access, output),
        lifetimes(access, collector_frees_code(jvmti)) {}

  RecorderLink& link;
  CodeOutput output;
  CodeDescriber describer;
  CodeLifetimes lifetimes;
  std::atomic<uint32_t> replaying_thread = 0;
};

Reporter* reporter = nullptr;

constexpr std::array kEvents = {JVMTI_EVENT_VM_INIT,
                                JVMTI_EVENT_COMPILED_METHOD_LOAD,
                                JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
                                JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                JVMTI_EVENT_GARBAGE_COLLECTION_START,
                                JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                                JVMTI_EVENT_VM_DEATH};

/// Only one of the JVM's threads may switch events off, so the first event after a stop does it.
bool retire_if_stopped(jvmtiEnv* jvmti) {
  if (reporter->output.stopped()) set_events(jvmti, JVMTI_DISABLE, kEvents);
  return reporter->output.stopped();
}

Bytes code_at(const void* address, jint size) {
  return {static_cast<const uint8_t*>(address), static_cast<size_t>(size)};
}

void on_load(jvmtiEnv* jvmti, jmethodID method, jint size, const void* address, jint, const jvmtiAddrLocationMap*,
             const void* compile_info) {
  if (retire_if_stopped(jvmti)) return;
  const uint32_t replaying = reporter->replaying_thread;
  const bool replayed = replaying != 0 && replaying == current_thread_id();
  const VmAccess::Compilation compilation = reporter->describer.describe_method(
      {.method = method, .code = code_at(address, size), .compile_info = compile_info, .replayed = replayed});
  reporter->lifetimes.loaded(reinterpret_cast<uint64_t>(address), compilation, replayed);
}

void on_unload(jvmtiEnv*, jmethodID, const void* address) {
  const jitdump::Unload unload = reporter->lifetimes.unloaded(reinterpret_cast<uint64_t>(address));
  reporter->output.append([&](jitdump::CodeWriter& writer) { writer.add_unload(unload); });
  reporter->link.code_unloaded(unload.address);
}

/// The stubs that the JVM reports only on request. The rest of that list is known, or is buffers that will be freed.
bool is_silent_stub(std::string_view name) { return name == "InlineCacheBuffer" || name.starts_with("jni_fast_"); }

void on_stub(jvmtiEnv*, const char* name, const void* address, jint size) {
  if (reporter->replaying_thread == current_thread_id() && !is_silent_stub(name)) return;
  reporter->describer.describe_stub(name, code_at(address, size));
}

// Loads from before the VM was up are not sent by themselves.
void on_vm_init(jvmtiEnv* jvmti, JNIEnv*, jthread) {
  reporter->replaying_thread = current_thread_id();
  jvmti->GenerateEvents(JVMTI_EVENT_COMPILED_METHOD_LOAD);
  jvmti->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
  reporter->replaying_thread = 0;
}

}  // namespace

CodeOutput* prepare_code_events(JavaVM* vm, jvmtiEnv* jvmti, VmAccess& access, RecorderLink& link, DumpFiles files,
                                SizeCap cap) {
  Reporter* made = make_lasting<Reporter>(vm, jvmti, access, link);
  if (const int error = made->output.start(std::move(files), std::move(cap))) {
    link.complain("cannot start a thread: %s", std::strerror(error));
    return nullptr;
  }
  reporter = made;
  return &made->output;
}

void enable_code_events(jvmtiEnv* jvmti) {
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_compiled_method_load_events = 1;
  capabilities.can_get_line_numbers = 1;
  capabilities.can_get_source_file_name = 1;
  capabilities.can_generate_garbage_collection_events = 1;

  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = on_vm_init;
  callbacks.VMDeath = [](jvmtiEnv*, JNIEnv*) { reporter->lifetimes.wait_for_queued_events(); };
  callbacks.CompiledMethodLoad = on_load;
  callbacks.CompiledMethodUnload = on_unload;
  callbacks.DynamicCodeGenerated = on_stub;
  callbacks.GarbageCollectionStart = [](jvmtiEnv*) { reporter->lifetimes.collection_started(); };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv*) { reporter->lifetimes.collection_finished(); };
  if (!enable_events(jvmti, capabilities, callbacks, kEvents)) {
    reporter->output.stop("this JVM does not report compiled code");
  }
}

void finish_code_events() {
  if (reporter == nullptr) return;
  const PodVector<jitdump::Unload> unloads = reporter->lifetimes.unreported_unloads();
  reporter->output.append([&](jitdump::CodeWriter& writer) {
    for (const jitdump::Unload& unload : unloads.span()) writer.add_unload(unload);
  });
  reporter->output.finish();
}

}  // namespace jitprof::agent
