#include "agent/thread_timers.h"

#include <dirent.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "agent/sampled_registers.h"
#include "agent/vm_access.h"
#include "base/clock.h"

namespace jitprof::agent {
namespace {

/// Looking for new threads takes at most one part in this many of one CPU.
constexpr uint64_t kScanShare = 500;
constexpr uint64_t kShortestScanInterval = 20 * kNsPerMs;
/// The JDK's own signals are the highest three.
constexpr int kJdkSignalCount = 3;

/// A thread's clocks, as the kernel numbers them. The first two advance by whole ticks.
enum class ThreadClock : uint8_t { kUserAndSystem = 4, kUser = 5, kExact = 6 };

clockid_t clock_of(uint32_t tid, ThreadClock clock) {
  return static_cast<clockid_t>(~tid << 3 | static_cast<uint32_t>(clock));
}

// If a tick of user time falls between the two readings, this order gives too little, which the next call makes up.
uint64_t system_time_of(uint32_t tid) {
  const uint64_t both = now_ns(clock_of(tid, ThreadClock::kUserAndSystem));
  return both - std::min(both, now_ns(clock_of(tid, ThreadClock::kUser)));
}

/// The kernel's struct sigevent, whose thread id each libc spells in its own way.
struct ThreadEvent {
  uint64_t value;
  int signal;
  int method = SIGEV_THREAD_ID;
  uint32_t tid;
  std::array<int, 11> unused{};
};

PodVector<uint32_t> list_threads() {
  PodVector<uint32_t> tids;
  DIR* folder = opendir("/proc/self/task");
  if (folder == nullptr) return tids;
  while (const dirent* entry = readdir(folder)) {
    if (const uint32_t tid = std::atoi(entry->d_name)) tids.push_back(tid);
  }
  closedir(folder);
  return tids;
}

ThreadTimers* instance = nullptr;

}  // namespace

// Setting a signal back to its default cannot make SIGURG fatal, so that is the first choice.
bool ThreadTimers::claim_signal() {
  struct sigaction present{};
  if (signal_ != 0 && sigaction(signal_, nullptr, &present) == 0 && present.sa_sigaction == on_signal) return true;
  // The application has taken the signal for itself.
  remove_all();
  for (signal_ = SIGURG; signal_ == SIGURG || signal_ > SIGRTMIN;) {
    struct sigaction ours{};
    ours.sa_sigaction = on_signal;
    ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    // A handler that suspends the thread in the middle of ours would hold up the ring.
    sigfillset(&ours.sa_mask);
    const bool is_free = sigaction(signal_, nullptr, &present) == 0 && present.sa_handler == SIG_DFL;
    if (is_free && sigaction(signal_, &ours, nullptr) == 0) return true;
    signal_ = signal_ == SIGURG ? SIGRTMAX - kJdkSignalCount : signal_ - 1;
  }
  signal_ = 0;
  return false;
}

uint64_t ThreadTimers::time_due(Timer& timer, int overruns) const {
  const uint64_t interval = link_.orders().timer_interval_ns;
  if (interval == 0 || link_.orders().only_system_time == 0) return (uint64_t{1} + overruns) * interval;
  // This timer fires at each tick, so the tick that has added system time is the one that interrupted this stack.
  const uint64_t due = (std::max(system_time_of(timer.tid), timer.system_ns) - timer.system_ns) / interval * interval;
  timer.system_ns += due;
  return due;
}

void ThreadTimers::on_signal(int, siginfo_t* details, void* context) {
  const auto slot = static_cast<uint32_t>(details->si_value.sival_int);
  if (details->si_code != SI_TIMER || slot >= kMaxThreads) return;
  const int saved_errno = errno;
  Timer& timer = instance->timers_[slot];
  const uint32_t tid = current_thread_id();
  if (const uint64_t due = timer.tid == tid ? instance->time_due(timer, details->si_overrun) : 0) {
    instance->link_.send_sample({.type = channel::MessageType::kTimerSample, .tid = tid, .amount = due}, {},
                                registers_of(*static_cast<ucontext_t*>(context)));
  }
  errno = saved_errno;
}

void ThreadTimers::add(uint32_t tid) {
  while (first_free_slot_ < slot_count_ && timers_[first_free_slot_].tid != 0) ++first_free_slot_;
  const bool only_system_time = link_.orders().only_system_time != 0;
  const ThreadEvent event{.value = first_free_slot_, .signal = signal_, .tid = tid};
  const clockid_t clock = clock_of(tid, only_system_time ? ThreadClock::kUserAndSystem : ThreadClock::kExact);
  int id = 0;
  errno = EAGAIN;
  if (first_free_slot_ == kMaxThreads || syscall(SYS_timer_create, clock, &event, &id) != 0) {
    // EINVAL is a thread that has ended.
    if (errno != EINVAL && !std::exchange(has_complained_, true)) {
      link_.complain("some threads are not sampled: timer_create: %s; see ulimit -i", std::strerror(errno));
    }
    return;
  }
  // Threads start at evenly spread points of the interval, so that short-lived ones get their share of samples.
  const uint64_t interval = link_.orders().timer_interval_ns;
  phase_ = (phase_ + interval * 618 / 1000) % interval;
  timers_[first_free_slot_] = {.tid = tid, .id = id, .system_ns = only_system_time ? system_time_of(tid) : 0};
  slot_count_ = std::max(slot_count_, first_free_slot_ + 1);
  const itimerspec schedule{.it_interval = to_timespec(only_system_time ? kNsPerMs : interval),
                            .it_value = to_timespec(only_system_time ? 1 : phase_ + 1)};
  syscall(SYS_timer_settime, id, 0, &schedule, nullptr);
}

int ThreadTimers::cover_threads() {
  if (link_.orders().timer_interval_ns == 0) return -1;
  const uint64_t cpu_before = now_ns(CLOCK_THREAD_CPUTIME_ID);
  PodVector<uint32_t> listed = list_threads();
  const std::span tids(listed.data(), listed.size());
  std::ranges::sort(tids);
  PodVector<uint32_t> covered;

  const Locked locked(mutex_);
  if (timers_ == nullptr) {
    void* slots =
        mmap(nullptr, kMaxThreads * sizeof(Timer), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    timers_ = slots != MAP_FAILED ? static_cast<Timer*>(slots) : nullptr;
    instance = this;
  }
  if (timers_ == nullptr || !claim_signal()) {
    link_.complain("no thread is sampled: there is no free signal for the timers");
    return -1;
  }
  for (Timer& timer : std::span(timers_, slot_count_)) {
    if (timer.tid == 0) continue;
    // The list can lack a thread that is new, or that was passed over while others ended.
    if (std::ranges::binary_search(tids, timer.tid) || syscall(SYS_tgkill, getpid(), timer.tid, 0) == 0) {
      covered.push_back(timer.tid);
    } else {
      syscall(SYS_timer_delete, std::exchange(timer, {}).id);
      first_free_slot_ = 0;
    }
  }
  std::ranges::sort(std::span(covered.data(), covered.size()));
  for (const uint32_t tid : tids) {
    if (covered.ok() && !std::ranges::binary_search(covered.span(), tid)) add(tid);
  }
  const uint64_t cost = now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
  return static_cast<int>(std::clamp(cost * kScanShare, kShortestScanInterval, kNsPerSecond) / kNsPerMs);
}

void ThreadTimers::cover_this_thread() {
  if (!link_.connected() || link_.orders().timer_interval_ns == 0) return;
  const uint32_t tid = current_thread_id();
  const Locked locked(mutex_);
  const bool is_running = link_.connected() && signal_ != 0;
  if (is_running && std::ranges::count(std::span(timers_, slot_count_), tid, &Timer::tid) == 0) add(tid);
}

void ThreadTimers::remove_all() {
  for (Timer& timer : std::span(timers_, std::exchange(slot_count_, 0))) {
    if (timer.tid != 0) syscall(SYS_timer_delete, std::exchange(timer, {}).id);
  }
  first_free_slot_ = 0;
}

// The handler stays, since a signal may still be on its way.
void ThreadTimers::stop() {
  const Locked locked(mutex_);
  remove_all();
  has_complained_ = false;
}

}  // namespace jitprof::agent
