#include "recorder/wall/wait_classifier.h"

#include <sys/syscall.h>

namespace jitprof::recorder {

using jitdump::ThreadState;

// Any other call that sleeps at all waits for a device or a peer, and so does a page fault.
ThreadState state_in_system_call(int64_t number) {
  constexpr int64_t kFutexWaitVector = 449;
  constexpr auto kWithoutIo = std::to_array<int64_t>(
      {SYS_futex,         kFutexWaitVector,    SYS_nanosleep,  SYS_clock_nanosleep, SYS_restart_syscall,
       SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_wait4,      SYS_waitid,          SYS_clone,
       SYS_clone3,        SYS_semop,           SYS_semtimedop, SYS_sched_yield,     SYS_membarrier,
       SYS_mmap,          SYS_munmap,          SYS_mprotect,   SYS_madvise,         SYS_brk});
#ifdef SYS_pause
  if (number == SYS_pause || number == SYS_vfork) return ThreadState::kSleeping;
#endif
  return std::ranges::count(kWithoutIo, number) != 0 ? ThreadState::kSleeping : ThreadState::kInIo;
}

std::optional<ThreadState> WaitClassifier::state_in_method(uint64_t method) {
  const auto [known, is_new] = is_park_.try_emplace(method);
  if (const std::optional<hotspot::LiveMethod> live = is_new ? hotspot::read_method(jvm_, method) : std::nullopt) {
    const hotspot::MethodFacts& facts = live->facts;
    known->second = facts.name == "park" &&
                    (facts.class_name == "jdk/internal/misc/Unsafe" || facts.class_name == "sun/misc/Unsafe");
  }
  return known->second ? std::optional(ThreadState::kParked) : std::nullopt;
}

std::optional<ThreadState> WaitClassifier::state_in_blob(const hotspot::Blob& blob) {
  if (blob.kind == hotspot::BlobKind::kNativeWrapper) return state_in_method(blob.method);
  const std::string name = jvm_.text_at(jvm_.memory().field(blob.address, jvm_.layout().blob_name));
  const bool locks =
      name.find("monitorenter") != std::string::npos || name.find("complete_monitor_locking") != std::string::npos;
  return locks ? std::optional(ThreadState::kBlocked) : std::nullopt;
}

std::optional<ThreadState> WaitClassifier::state_of(const unwind::Walker& walker, std::span<const uint64_t> chain) {
  const std::optional<unwind::Walker::InterpreterVisit>& interpreted = walker.innermost_interpreted();
  for (const uint64_t address : chain.first(interpreted ? interpreted->position : chain.size())) {
    if (const hotspot::Blob* blob = jvm_.in_code_cache(address) ? code_.blob_at(address) : nullptr) {
      return state_in_blob(*blob);
    }
  }
  if (!interpreted) return std::nullopt;
  return jvm_.enters_monitor_at(interpreted->pc) ? ThreadState::kBlocked : state_in_method(interpreted->method);
}

}  // namespace jitprof::recorder
