// The entry points: options, and what to start for them.

#include "agent/code_events.h"
#include "agent/java_events.h"
#include "agent/lasting.h"
#include "agent/options.h"
#include "agent/safe_versions.h"
#include "agent/thread_events.h"
#include "channel/invitation.h"

namespace jitprof::agent {
namespace {

using channel::DumpPlace;

/// Made by the first entry point that is called.
struct Agent {
  explicit Agent(JavaVM* vm) : access(vm) {}

  VmAccess access;
  Visit visit;
  pid_t pid = getpid();
};

Agent* agent = nullptr;

Agent& agent_of(JavaVM* vm) {
  if (agent == nullptr) agent = make_lasting<Agent>(vm);
  return *agent;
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

bool open_visit_from_environment(Visit& visit) {
  const char* text = std::getenv(channel::kVariable);
  const std::optional<channel::Invitation> invitation = channel::decode_invitation(text != nullptr ? text : "");
  return invitation && visit.open(*invitation, channel::abstract_address(invitation->name)) == channel::kAttached;
}

/// Null if there will be no dump. A recorder then reads the code from outside, and needs no word of it.
CodeOutput* prepare_dump(JavaVM* vm, jvmtiEnv* jvmti, DumpPlace place, Options& options) {
  RecorderLink& link = agent->visit.link();
  JvmtiOwned<char> version(jvmti);
  jvmti->GetSystemProperty("java.vm.version", version.out());
  if (!has_safe_load_events(version.text())) {
    if (place == DumpPlace::kOwnFiles) {
      link.complain("JVM %s can crash when it reports compiled code; use 8u382, 11.0.10, 17 or later", version.get());
    }
    return nullptr;
  }
  if (place != DumpPlace::kOwnFiles) return prepare_code_events(vm, jvmti, agent->access, link, {}, {});
  DumpFolder folder;
  DumpFiles files;
  if (!folder.create(options.folder, files)) {
    link.complain("cannot create a dump in %s: %s; name a writable folder that is not mounted noexec with dir=FOLDER",
                  options.folder.data(), std::strerror(errno));
    return nullptr;
  }
  return prepare_code_events(vm, jvmti, agent->access, link, std::move(files), {std::move(folder), options.max_size});
}

void start(JavaVM* vm, const char* option_text) {
  static bool started = false;
  if (started) return;
  Visit& visit = agent_of(vm).visit;
  Options options;
  if (!parse_options(option_text != nullptr ? option_text : "", options)) {
    return visit.link().complain(
        "bad option '%s'; write maxsize=SIZE (1m or more), dir=FOLDER, or both in that order with a comma",
        option_text);
  }
  const bool has_recorder = open_visit_from_environment(visit);
  if (!has_recorder && options.only_for_recorder) return;
  started = true;

  DumpPlace place = DumpPlace::kOwnFiles;
  if (has_recorder && options.folder[0] == '\0') {
    place = visit.link().orders().describes_code != 0 ? DumpPlace::kRecordersFiles : DumpPlace::kNowhere;
  }
  jvmtiEnv* code_events = place != DumpPlace::kNowhere ? new_environment(vm) : nullptr;
  CodeOutput* output = code_events != nullptr ? prepare_dump(vm, code_events, place, options) : nullptr;
  if (output == nullptr) place = DumpPlace::kNowhere;

  if (has_recorder) {
    touch_own_stack();
    jvmtiEnv* thread_events = new_environment(vm);
    CodeOutput* lent_output = place == DumpPlace::kRecordersFiles ? output : nullptr;
    if (visit.begin(agent->access, place, lent_output, thread_events != nullptr) && thread_events != nullptr) {
      enable_thread_events(thread_events, agent->access, visit);
    }
    follow_orders(vm, visit.link());
  }
  if (output != nullptr) enable_code_events(code_events);
}

channel::AttachResult attach(JavaVM* vm, const char* option_text) {
  const std::optional<channel::Invitation> invitation =
      channel::decode_invitation(option_text != nullptr ? option_text : "");
  if (!invitation) return channel::kBadInvitation;
  Visit& visit = agent_of(vm).visit;
  const channel::AttachResult result = visit.open(*invitation, channel::address_in("/tmp", invitation->name));
  if (result != channel::kAttached) return result;
  if (!visit.begin(agent->access, DumpPlace::kNowhere, nullptr, false)) return channel::kRecorderUnreachable;
  follow_orders(vm, visit.link());
  return result;
}

// Later than VMDeath, after which Java code still runs and queued events still arrive. A forked child has no writer.
__attribute__((destructor)) void on_process_exit() {
  if (agent == nullptr || agent->pid != getpid()) return;
  finish_code_events();
  agent->visit.link().say_farewell();
}

}  // namespace
}  // namespace jitprof::agent

// Any other result would stop the JVM.
extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void*) {
  jitprof::agent::start(vm, options);
  return JNI_OK;
}

extern "C" JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void*) {
  return jitprof::agent::attach(vm, options);
}
