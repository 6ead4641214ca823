#include "agent/java_events.h"

#include <optional>

#include "agent/lasting.h"
#include "agent/mutex.h"
#include "agent/park_wrapper.h"
#include "agent/vm_access.h"
#include "agent/wait_sampler.h"

namespace jitprof::agent {
namespace {

using channel::MessageType;

constexpr std::array kAllocEvents = {JVMTI_EVENT_SAMPLED_OBJECT_ALLOC};
constexpr std::array kLiveEvents = {JVMTI_EVENT_OBJECT_FREE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH};
constexpr std::array kLockEvents = {JVMTI_EVENT_MONITOR_CONTENDED_ENTER, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED};
constexpr uint64_t kUsualWait = 10 * kNsPerMs;
constexpr uint64_t kNever = UINT64_MAX;

struct State {
  State(jvmtiEnv* environment, RecorderLink& recorder) : jvmti(environment), link(recorder) {}

  jvmtiEnv* jvmti;
  RecorderLink& link;
  JavaSamples samples{link};
  WaitSampler waits;
  /// Held while events are switched.
  pthread_mutex_t switching = PTHREAD_MUTEX_INITIALIZER;

  std::atomic<uint32_t> alloc_interval = 1;
  std::atomic<bool> tags_objects = false;
  std::atomic<uint64_t> last_tag = 0;
  /// Waits that began earlier are not this recorder's.
  std::atomic<uint64_t> samples_waits_from = kNever;
  std::atomic<uint64_t> lock_threshold_ns = 0;

  bool has_tried_park = false;
  Park park = nullptr;
  jfieldID park_blocker = nullptr;
};

State* state = nullptr;

/// Only one agent at a time can have the first, so it is given back.
constexpr jvmtiCapabilities kAllocCapability{.can_generate_sampled_object_alloc_events = 1};
constexpr jvmtiCapabilities kLiveCapabilities{
    .can_tag_objects = 1, .can_generate_garbage_collection_events = 1, .can_generate_object_free_events = 1};
constexpr jvmtiCapabilities kLockCapabilities{.can_generate_monitor_events = 1,
                                              .can_generate_native_method_bind_events = 1};

void switch_off() {
  state->samples_waits_from = kNever;
  state->tags_objects = false;
  set_events(state->jvmti, JVMTI_DISABLE, kAllocEvents);
  set_events(state->jvmti, JVMTI_DISABLE, kLiveEvents);
  set_events(state->jvmti, JVMTI_DISABLE, kLockEvents);
  state->jvmti->RelinquishCapabilities(&kAllocCapability);
}

// Only one of the JVM's threads may switch events off, so the first to get one after the visit does it.
bool has_recorder() {
  if (state->link.connected()) return true;
  if (pthread_mutex_trylock(&state->switching) == 0) {
    if (!state->link.connected()) switch_off();
    pthread_mutex_unlock(&state->switching);
  }
  return false;
}

void on_allocation(jvmtiEnv* jvmti, JNIEnv*, jthread, jobject object, jclass type, jlong size) {
  channel::Message message{
      .type = MessageType::kAllocation, .amount = channel::kOneObject, .object_size = static_cast<uint64_t>(size)};
  if (!has_recorder() || !state->samples.admit(message, static_cast<double>(size) / state->alloc_interval)) return;
  if (state->tags_objects) {
    message.object_tag = ++state->last_tag;
    if (jvmti->SetTag(object, static_cast<jlong>(message.object_tag)) != JVMTI_ERROR_NONE) return;
  }
  JvmtiOwned<char> signature(jvmti);
  jvmti->GetClassSignature(type, signature.out(), nullptr);
  state->samples.send(message, signature.text());
}

/// Nullopt unless the wait that has just ended is chosen.
std::optional<channel::Message> choose_wait(uint64_t start) {
  const uint64_t now = now_ns();
  if (start < state->samples_waits_from || now - start < state->lock_threshold_ns) return std::nullopt;
  const uint64_t weight = state->waits.weigh(now - start, now);
  if (weight == 0) return std::nullopt;
  return channel::Message{.type = MessageType::kLockWait, .time = now, .amount = weight};
}

/// A thread also parks on conditions, latches, queues and futures, where it has nothing to do rather than no access.
bool is_lock(std::string_view signature) {
  return signature.starts_with("Ljava/util/concurrent/locks/Reentrant") ||
         signature.starts_with("Ljava/util/concurrent/locks/StampedLock") ||
         signature.starts_with("Ljava/util/concurrent/Semaphore$");
}

void send_wait(JNIEnv* jni, channel::Message wait, jobject lock, bool is_monitor) {
  JvmtiOwned<char> signature(state->jvmti);
  state->jvmti->GetClassSignature(jni->GetObjectClass(lock), signature.out(), nullptr);
  if (!is_monitor && !is_lock(signature.text())) return;
  state->waits.count(wait.amount, wait.time);
  if (state->samples.admit(wait, static_cast<double>(wait.amount) / kUsualWait))
    state->samples.send(wait, signature.text());
}

// JVMTI's storage follows a virtual thread, which may get the monitor on another carrier.
void on_monitor_taken(jvmtiEnv* jvmti, JNIEnv*, jthread, jobject) {
  if (has_recorder()) jvmti->SetThreadLocalStorage(nullptr, reinterpret_cast<void*>(now_ns()));
}

void on_monitor_entered(jvmtiEnv* jvmti, JNIEnv* jni, jthread, jobject monitor) {
  void* start = nullptr;
  jvmti->GetThreadLocalStorage(nullptr, &start);
  // This event can come without the other, as after Object.wait.
  if (start == nullptr) return;
  jvmti->SetThreadLocalStorage(nullptr, nullptr);
  if (const auto wait = choose_wait(reinterpret_cast<uint64_t>(start))) send_wait(jni, *wait, monitor, true);
}

// The blocker is still set when park returns, so most waits never need to look at it.
void timed_park(JNIEnv* jni, jobject unsafe, jboolean is_absolute, jlong time) {
  if (state->samples_waits_from == kNever || !state->link.connected())
    return state->park(jni, unsafe, is_absolute, time);
  const uint64_t start = now_ns();
  state->park(jni, unsafe, is_absolute, time);
  const std::optional<channel::Message> wait = choose_wait(start);
  jthread thread = nullptr;
  if (!wait || jni->ExceptionCheck() == JNI_TRUE || state->jvmti->GetCurrentThread(&thread) != JVMTI_ERROR_NONE) return;
  if (jobject blocker = jni->GetObjectField(thread, state->park_blocker)) send_wait(jni, *wait, blocker, false);
}

bool switch_on(const jvmtiCapabilities& capabilities, std::span<const jvmtiEvent> events) {
  if (state->jvmti->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE) return false;
  set_events(state->jvmti, JVMTI_ENABLE, events);
  return true;
}

void sample_allocations(const channel::Orders& orders) {
  jint version = 0;
  state->jvmti->GetVersionNumber(&version);
  if (version < JVMTI_VERSION_11) return state->link.refuse("sampling allocations needs JDK 11 or later");
  if (state->jvmti->AddCapabilities(&kAllocCapability) != JVMTI_ERROR_NONE) {
    return state->link.refuse("another agent samples its allocations, and the JVM allows only one");
  }
  state->tags_objects = orders.keeps_live_objects != 0 && switch_on(kLiveCapabilities, kLiveEvents);
  state->alloc_interval = orders.alloc_interval;
  state->jvmti->SetHeapSamplingInterval(static_cast<jint>(orders.alloc_interval));
  set_events(state->jvmti, JVMTI_ENABLE, kAllocEvents);
}

void sample_locks(JNIEnv* jni, const channel::Orders& orders) {
  state->lock_threshold_ns = orders.lock_threshold_ns;
  state->samples_waits_from = now_ns();
  if (!switch_on(kLockCapabilities, kLockEvents)) return state->link.refuse("it does not report waits for monitors");
  if (!std::exchange(state->has_tried_park, true)) {
    jclass thread = jni->FindClass("java/lang/Thread");
    if (thread != nullptr) state->park_blocker = jni->GetFieldID(thread, "parkBlocker", "Ljava/lang/Object;");
    jni->ExceptionClear();
    if (state->park_blocker != nullptr) wrap_park(state->jvmti, jni, timed_park, state->park);
  }
  if (state->park == nullptr) state->link.refuse("Unsafe.park cannot be wrapped, so only monitors are sampled");
}

void start(JNIEnv* jni) {
  const Locked locked(state->switching);
  const channel::Orders orders = state->link.orders();
  switch_off();
  if (!state->link.connected()) return;
  if (orders.samples_locks != 0) sample_locks(jni, orders);
  if (orders.alloc_interval != 0) sample_allocations(orders);
}

void set_callbacks(jvmtiEnv* jvmti) {
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = [](jvmtiEnv*, JNIEnv* jni, jthread) { start(jni); };
  callbacks.SampledObjectAlloc = on_allocation;
  callbacks.ObjectFree = [](jvmtiEnv*, jlong tag) {
    state->link.send_notice({.type = MessageType::kObjectFreed, .object_tag = static_cast<uint64_t>(tag)});
  };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv*) { state->link.send_notice({.type = MessageType::kCollection}); };
  callbacks.MonitorContendedEnter = on_monitor_taken;
  callbacks.MonitorContendedEntered = on_monitor_entered;
  callbacks.NativeMethodBind = on_park_bind;
  jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks));
}

}  // namespace

void follow_orders(JavaVM* vm, RecorderLink& link) {
  if (state == nullptr) {
    if (!link.orders().needs_jvmti()) return;
    jvmtiEnv* jvmti = new_environment(vm);
    if (jvmti == nullptr) return link.refuse("it has no JVMTI, which alloc and lock need");
    state = make_lasting<State>(jvmti, link);
    set_callbacks(jvmti);
  }
  jvmtiPhase phase{};
  JNIEnv* jni = nullptr;
  state->jvmti->GetPhase(&phase);
  if (phase != JVMTI_PHASE_LIVE) {
    state->jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr);
  } else if (vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6) == JNI_OK) {
    start(jni);
  }
}

}  // namespace jitprof::agent
