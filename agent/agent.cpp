// The JVMTI entry points: options, start-up, and which event goes where.

#include <new>

#include "agent/code_describer.h"
#include "agent/code_lifetimes.h"
#include "agent/safe_versions.h"
#include "agent/thread_names.h"

namespace jitprof::agent {
namespace {

/// From JDK 20 only the collector frees compiled code.
constexpr jint kFirstVersionWithoutSweeper = 20;

using SetNativeThreadName = void (*)(JNIEnv*, jobject, jstring);

bool collector_frees_code(jvmtiEnv* jvmti) {
  jint version = 0;
  jvmti->GetVersionNumber(&version);
  return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR >= kFirstVersionWithoutSweeper;
}

struct Agent {
  Agent(JavaVM* vm, jvmtiEnv* jvmti, RecorderLink& recorder)
      : link(recorder),
        access(vm),
        output(link),
        describer(vm, jvmti, access, output),
        lifetimes(access, collector_frees_code(jvmti)),
        threads(jvmti, access, link) {}

  RecorderLink& link;
  VmAccess access;
  CodeOutput output;
  CodeDescriber describer;
  CodeLifetimes lifetimes;
  ThreadNames threads;
  pid_t pid = getpid();
  std::atomic<uint32_t> replaying_thread = 0;
  SetNativeThreadName set_native_thread_name = nullptr;
};

/// Never freed: daemon threads still get events while the process exits.
Agent* agent = nullptr;

template <typename T, typename... Arguments>
T* make_lasting(Arguments&&... arguments) {
  alignas(T) static std::array<char, sizeof(T)> storage;
  return new (storage.data()) T(std::forward<Arguments>(arguments)...);
}

constexpr std::array kCodeEvents = {JVMTI_EVENT_COMPILED_METHOD_LOAD,      JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
                                    JVMTI_EVENT_DYNAMIC_CODE_GENERATED,    JVMTI_EVENT_GARBAGE_COLLECTION_START,
                                    JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_VM_DEATH};
constexpr std::array kRecorderEvents = {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_NATIVE_METHOD_BIND};

void set_events(jvmtiEnv* jvmti, jvmtiEventMode mode, std::span<const jvmtiEvent> events) {
  for (const jvmtiEvent event : events) jvmti->SetEventNotificationMode(mode, event, nullptr);
}

/// Only one of the JVM's threads may switch events off, so the first event after a stop does it.
bool retire_if_stopped(jvmtiEnv* jvmti) {
  if (!agent->output.stopped()) return false;
  jvmti->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, nullptr);
  if (!agent->link.connected()) {
    set_events(jvmti, JVMTI_DISABLE, kCodeEvents);
    set_events(jvmti, JVMTI_DISABLE, kRecorderEvents);
  }
  return true;
}

Bytes code_at(const void* address, jint size) {
  return {static_cast<const uint8_t*>(address), static_cast<size_t>(size)};
}

void on_load(jvmtiEnv* jvmti, jmethodID method, jint size, const void* address, jint, const jvmtiAddrLocationMap*,
             const void* compile_info) {
  if (retire_if_stopped(jvmti)) return;
  const uint32_t replaying = agent->replaying_thread;
  const bool replayed = replaying != 0 && replaying == current_thread_id();
  const VmAccess::Compilation compilation = agent->describer.describe_method(
      {.method = method, .code = code_at(address, size), .compile_info = compile_info, .replayed = replayed});
  agent->lifetimes.loaded(reinterpret_cast<uint64_t>(address), compilation, replayed);
}

void on_unload(jvmtiEnv*, jmethodID, const void* address) {
  const jitdump::Unload unload = agent->lifetimes.unloaded(reinterpret_cast<uint64_t>(address));
  agent->output.append([&](jitdump::CodeWriter& writer) { writer.add_unload(unload); });
  agent->link.code_unloaded(unload.address);
}

/// The stubs that the JVM reports only on request. The rest of that list is known, or is buffers that will be freed.
bool is_silent_stub(std::string_view name) { return name == "InlineCacheBuffer" || name.starts_with("jni_fast_"); }

void on_stub(jvmtiEnv*, const char* name, const void* address, jint size) {
  if (agent->replaying_thread == current_thread_id() && !is_silent_stub(name)) return;
  agent->describer.describe_stub(name, code_at(address, size));
}

// Loads from before the VM was up are not sent by themselves.
void on_vm_init(jvmtiEnv* jvmti, JNIEnv* jni, jthread) {
  agent->replaying_thread = current_thread_id();
  jvmti->GenerateEvents(JVMTI_EVENT_COMPILED_METHOD_LOAD);
  jvmti->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
  agent->replaying_thread = 0;
  if (agent->link.connected()) agent->threads.name_early_threads(jni);
}

// Thread.setName has no event, but calls this native method.
void on_native_bind(jvmtiEnv*, JNIEnv*, jthread, jmethodID, void* address, void** replacement) {
  if (address != reinterpret_cast<void*>(agent->set_native_thread_name)) return;
  const SetNativeThreadName wrapper = [](JNIEnv* jni, jobject thread, jstring name) {
    agent->set_native_thread_name(jni, thread, name);
    agent->threads.renamed(jni, thread, name);
  };
  *replacement = reinterpret_cast<void*>(wrapper);
}

bool enable_events(jvmtiEnv* jvmti) {
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_compiled_method_load_events = 1;
  capabilities.can_get_line_numbers = 1;
  capabilities.can_get_source_file_name = 1;
  capabilities.can_generate_garbage_collection_events = 1;
  capabilities.can_generate_native_method_bind_events = agent->link.connected() ? 1 : 0;

  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = on_vm_init;
  callbacks.VMDeath = [](jvmtiEnv*, JNIEnv*) { agent->lifetimes.wait_for_queued_events(); };
  callbacks.CompiledMethodLoad = on_load;
  callbacks.CompiledMethodUnload = on_unload;
  callbacks.DynamicCodeGenerated = on_stub;
  callbacks.NativeMethodBind = on_native_bind;
  callbacks.ThreadStart = [](jvmtiEnv*, JNIEnv* jni, jthread thread) { agent->threads.started(jni, thread); };
  callbacks.GarbageCollectionStart = [](jvmtiEnv*) {
    agent->lifetimes.collection_started();
    agent->link.collection_started();
  };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv*) {
    agent->lifetimes.collection_finished();
    agent->link.collection_finished();
  };
  if (jvmti->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE ||
      jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks)) != JVMTI_ERROR_NONE) {
    return false;
  }
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr);
  set_events(jvmti, JVMTI_ENABLE, kCodeEvents);
  if (agent->link.connected()) set_events(jvmti, JVMTI_ENABLE, kRecorderEvents);
  return true;
}

struct Options {
  Path folder{};
  /// Loaded by `jitprof record`, not by the user, so with no recorder there is nothing to do or say.
  bool only_for_recorder = false;
};

// "dir=" takes the rest of the text, so that a folder may have a comma in its name.
bool parse_options(std::string_view text, Options& options) {
  constexpr std::string_view kFolder = "dir=";
  options.only_for_recorder = text == "recorder";
  if (!text.starts_with(kFolder)) return text.empty() || options.only_for_recorder;
  text.remove_prefix(kFolder.size());
  if (text.empty() || text.size() >= options.folder.size()) return false;
  std::ranges::copy(text, options.folder.data());
  return true;
}

// A sample's copy of the stack ends at a page that was never touched, and the frames that create the VM have some.
void touch_own_stack() {
  constexpr uintptr_t kPageSize = 4096;
  constexpr uintptr_t kLongestCopy = 64 << 10;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* bottom = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  const auto here = reinterpret_cast<uintptr_t>(&attributes);
  const auto lowest = reinterpret_cast<uintptr_t>(bottom);
  for (uintptr_t at = here; at - lowest < size && at - here < kLongestCopy; at += kPageSize) {
    static_cast<void>(*reinterpret_cast<const volatile char*>(at));
  }
}

void start(JavaVM* vm, const char* option_text) {
  static std::atomic<bool> started = false;
  if (started.exchange(true)) return;

  RecorderLink& link = *make_lasting<RecorderLink>();
  Options options;
  if (!parse_options(option_text != nullptr ? option_text : "", options)) {
    started = false;
    return link.complain("bad option '%s'; the only one is dir=FOLDER", option_text);
  }
  const bool has_folder = options.folder[0] != '\0';
  if (!link.connect(!has_folder) && options.only_for_recorder) {
    started = false;
    return;
  }

  if (link.connected()) touch_own_stack();

  jvmtiEnv* jvmti = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK)
    return link.complain("this JVM has no JVMTI");
  JvmtiOwned<char> version(jvmti);
  jvmti->GetSystemProperty("java.vm.version", version.out());
  if (!has_safe_load_events(version.text())) {
    return link.complain("JVM %s can crash when it reports compiled code; use 8u382, 11.0.10, 17 or later",
                         version.get());
  }

  DumpFiles files;
  if ((has_folder || !link.connected()) && !create_dump_files(options.folder, files)) {
    return link.complain(
        "cannot create a dump in %s: %s; name a writable folder that is not mounted noexec with dir=FOLDER",
        options.folder.data(), std::strerror(errno));
  }
  Agent* made = make_lasting<Agent>(vm, jvmti, link);
  made->set_native_thread_name = reinterpret_cast<SetNativeThreadName>(made->access.symbol("JVM_SetNativeThreadName"));
  if (const int error = made->output.start(std::move(files))) {
    return link.complain("cannot start a thread: %s", std::strerror(error));
  }
  agent = made;
  if (!enable_events(jvmti)) agent->output.stop("this JVM does not report compiled code");
}

// Later than VMDeath, after which Java code still runs and queued events still arrive. A forked child has no writer.
__attribute__((destructor)) void on_process_exit() {
  if (agent == nullptr || agent->pid != getpid()) return;
  const PodVector<jitdump::Unload> unloads = agent->lifetimes.unreported_unloads();
  agent->output.append([&](jitdump::CodeWriter& writer) {
    for (const jitdump::Unload& unload : unloads.span()) writer.add_unload(unload);
  });
  agent->output.finish();
  agent->link.say_farewell();
}

}  // namespace
}  // namespace jitprof::agent

// Any other result would stop the JVM.
extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void*) {
  jitprof::agent::start(vm, options);
  return JNI_OK;
}
