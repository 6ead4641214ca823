#include "agent/java_samples.h"

#include <algorithm>
#include <cstdlib>

#include "agent/vm_access.h"
#include "base/clock.h"

namespace jitprof::agent {
namespace {

/// Past that, the ring fills and the recorder reports a loss, which is better than a few samples of huge weight.
constexpr double kLongestOdds = 64;

}  // namespace

/// Asking for these takes system calls.
struct JavaSamples::OwnThread {
  uint32_t id;
  uint64_t stack_start;
  size_t stack_size;
};

JavaSamples::JavaSamples(RecorderLink& link) : link_(link), has_key_(pthread_key_create(&key_, std::free) == 0) {}

const JavaSamples::OwnThread* JavaSamples::own_thread() const {
  if (!has_key_) return nullptr;
  if (const void* known = pthread_getspecific(key_)) return static_cast<const OwnThread*>(known);
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return nullptr;
  void* start = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  auto* thread = static_cast<OwnThread*>(std::malloc(sizeof(OwnThread)));
  if (thread == nullptr || pthread_setspecific(key_, thread) != 0) {
    std::free(thread);
    return nullptr;
  }
  *thread = {current_thread_id(), reinterpret_cast<uint64_t>(start), size};
  return thread;
}

bool JavaSamples::admit(channel::Message& message, double relative_weight) {
  const double room = 2 * (1 - link_.ring_fill());
  if (room >= 1) return true;
  const double chance = std::max(room * room, 1 / kLongestOdds) * std::max(relative_weight, 1.0);
  const double odds = 1 / std::min(chance, 1.0);
  message.amount = static_cast<uint64_t>(static_cast<double>(message.amount) * odds);
  return wins_draw(now_ns(), odds);
}

// Asking for the frame's address gives this function a frame pointer, at which the caller's own is saved.
void JavaSamples::send(channel::Message message, std::string_view signature) {
  const auto* frame = static_cast<const uint64_t*>(__builtin_frame_address(0));
  const auto sp = reinterpret_cast<uint64_t>(frame + 2);
  channel::SampledRegisters registers{};
  registers[channel::kFramePointerIndex] = frame[0];
  registers[channel::kStackPointerIndex] = sp;
  registers[channel::kInstructionPointerIndex] = reinterpret_cast<uint64_t>(__builtin_return_address(0));

  const OwnThread* thread = own_thread();
  message.tid = thread != nullptr ? thread->id : current_thread_id();
  const bool is_on_own_stack = thread != nullptr && sp - thread->stack_start < thread->stack_size;
  link_.send_sample(message, signature, registers, is_on_own_stack ? thread->stack_start + thread->stack_size : 0);
}

}  // namespace jitprof::agent
