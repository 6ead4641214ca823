#include "agent/code_lifetimes.h"

#include <fcntl.h>

#include <cstdio>

#include "base/clock.h"
#include "base/descriptor.h"

namespace jitprof::agent {
namespace {

/// A Service Thread that has sent nothing for this long outside pauses has nothing to send.
constexpr uint64_t kQuietTime = 20 * kNsPerMs;
/// Looking for freed code may take one part in this many of the JVM's time, and may be 5 ms in debt.
constexpr uint64_t kLookShare = 200;
constexpr uint64_t kLookCredit = 5 * kNsPerMs * kLookShare;

/// The sweeper needs several passes to free code that has run, which takes longer than this.
constexpr uint64_t kRecentPause = 100 * kNsPerMs;

constexpr uint64_t kDeathWaitStep = kNsPerMs;
constexpr uint64_t kDeathWaitLimit = 100 * kNsPerMs;

bool is_runnable(uint32_t tid) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "/proc/self/task/%u/stat", tid);
  const Descriptor status(open(text.data(), O_RDONLY | O_CLOEXEC));
  return status && read(status.get(), text.data(), text.size() - 1) > 0 && std::strstr(text.data(), ") R ") != nullptr;
}

}  // namespace

CodeLifetimes::Code* CodeLifetimes::find(uint64_t address) {
  const uint32_t index = index_.find(address, [&](uint32_t found) { return code_[found].address == address; });
  return index != IndexMap::kAbsent ? &code_[index] : nullptr;
}

void CodeLifetimes::forget_reported() {
  size_t kept = 0;
  index_.reset(code_.size());
  for (const Code code : code_.span()) {
    if (code.compilation.blob == 0) continue;
    index_.insert(code.address, kept);
    code_[kept++] = code;
  }
  code_.truncate(kept);
  reported_count_ = 0;
}

void CodeLifetimes::loaded(uint64_t address, VmAccess::Compilation compilation, bool replayed) {
  if (service_thread_ == 0 && !replayed) service_thread_ = current_thread_id();
  ++event_count_;
  busy_at_ = now_ns();
  if (compilation.blob == 0) return;
  const Locked locked(mutex_);
  const Code code{.address = address, .compilation = compilation, .freed_at = 0};
  if (Code* earlier = find(address)) {
    *earlier = code;
    return;
  }
  if (2 * reported_count_ > code_.size()) forget_reported();
  code_.push_back(code);
  if (code_.ok()) index_.insert(address, code_.size() - 1);
}

// Events keep their order, so the successor has not taken the entry yet.
jitdump::Unload CodeLifetimes::unloaded(uint64_t address) {
  ++event_count_;
  const uint64_t now = busy_at_ = now_ns();
  const Locked locked(mutex_);
  uint64_t time = collector_frees_code_ ? time_of_freeing(now) : now;
  if (Code* code = find(address)) {
    date_if_freed(*code, now);
    if (code->freed_at != 0) time = code->freed_at;
    *code = {.address = address};
    ++reported_count_;
  }
  return {.time = time, .address = address};
}

uint64_t CodeLifetimes::time_of_freeing(uint64_t now) const {
  const bool pause_freed_it =
      pause_started_at_ != 0 && (collector_frees_code_ || now < pause_started_at_ + kRecentPause);
  return pause_freed_it ? pause_started_at_ : now;
}

void CodeLifetimes::date_if_freed(Code& code, uint64_t now) {
  if (code.compilation.blob != 0 && code.freed_at == 0 && access_.is_freed(code.compilation)) {
    code.freed_at = time_of_freeing(now);
  }
}

void CodeLifetimes::date_freed_code(uint64_t now) {
  for (Code& code : std::span(code_.data(), code_.size())) date_if_freed(code, now);
}

void CodeLifetimes::collection_started() {
  const Locked locked(mutex_);
  const uint64_t now = now_ns();
  if (now < busy_at_ + kQuietTime && looks_paid_until_ < now + kLookCredit) {
    const uint64_t cpu_before = now_ns(CLOCK_THREAD_CPUTIME_ID);
    date_freed_code(now);
    looks_paid_until_ = std::max(looks_paid_until_, now) + (now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * kLookShare;
  }
  pause_started_at_ = now;
}

void CodeLifetimes::collection_finished() { busy_at_ = now_ns(); }

// The compilers go on meanwhile, but only a backlog brings several events in every millisecond.
// On a busy machine, the Service Thread may also be waiting for a CPU.
void CodeLifetimes::wait_for_queued_events() const {
  const uint64_t start = now_ns();
  const timespec step = to_timespec(kDeathWaitStep);
  for (bool flowing = start < busy_at_ + kQuietTime;
       (flowing || is_runnable(service_thread_)) && now_ns() < start + kDeathWaitLimit;) {
    const uint64_t before = event_count_;
    nanosleep(&step, nullptr);
    flowing = event_count_ >= before + 2;
  }
}

PodVector<jitdump::Unload> CodeLifetimes::unreported_unloads() {
  const Locked locked(mutex_);
  date_freed_code(now_ns());
  PodVector<jitdump::Unload> unloads;
  for (const Code& code : code_.span()) {
    if (code.freed_at != 0) unloads.push_back({.time = code.freed_at, .address = code.address});
  }
  return unloads;
}

}  // namespace jitprof::agent
