#include "agent/code_output.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <cstring>

#include "agent/own_thread.h"
#include "base/clock.h"

namespace jitprof::agent {
namespace {

/// Well within the 100 ms after which a record must be readable.
constexpr int kBatchDelayMs = 50;
/// A batch this large goes out at once, while it is still in the CPU's cache.
constexpr size_t kBatchSize = 512 << 10;
/// About ten seconds of javac's start-up.
constexpr size_t kMaxPending = 64 << 20;
constexpr uint64_t kFinishLimit = kNsPerSecond;
constexpr uint64_t kFinishPollInterval = 50'000;

}  // namespace

CodeOutput::CodeOutput(RecorderLink& link)
    : link_(link), dump_time_(now_ns()), writer_(getpid(), dump_time_), complete_until_(dump_time_) {}

int CodeOutput::start(DumpFiles files, SizeCap cap) {
  cap_ = std::move(cap);
  files_ = std::move(files);
  wakeup_ = Descriptor(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!wakeup_) return errno;

  return start_own_thread<&CodeOutput::run>(*this);
}

void CodeOutput::adopt(DumpFiles files) {
  const Locked locked(mutex_);
  lent_files_ = std::move(files);
  wake();
}

void CodeOutput::wake() { eventfd_write(wakeup_.get(), 1); }

void CodeOutput::after_append(size_t pending_before) {
  const bool was_idle = std::exchange(is_idle_, false);
  if (was_idle) quiet_until_ = now_ns();
  if (!writer_.ok()) return stop("out of memory");
  if (pending() > kMaxPending) return stop("the disk is 64 MB behind");
  if (was_idle || (pending_before < kBatchSize && pending() >= kBatchSize)) wake();
}

void CodeOutput::stop(const char* cause) {
  const char* none = nullptr;
  stop_cause_.compare_exchange_strong(none, cause);
  stopped_ = true;
  wake();
}

void CodeOutput::finish() {
  append([](jitdump::CodeWriter& writer) { jitdump::write_close(writer.dump(), now_ns()); });
  exiting_ = true;
  wake();
  const timespec interval = to_timespec(kFinishPollInterval);
  for (const uint64_t limit = now_ns() + kFinishLimit; !finished_ && now_ns() < limit;) nanosleep(&interval, nullptr);
}

void CodeOutput::sleep_for(int timeout_ms) {
  pollfd waited{.fd = wakeup_.get(), .events = POLLIN};
  eventfd_t ignored = 0;
  if (poll(&waited, 1, timeout_ms) > 0) eventfd_read(wakeup_.get(), &ignored);
}

// Being woken costs both threads more than most events do, so while records keep coming, the clock alone does it.
void CodeOutput::wait_for_work() {
  if (is_idle()) sleep_for(-1);
  if (!exiting_ && !stopped()) sleep_for(kBatchDelayMs);
}

bool CodeOutput::is_idle() {
  const Locked locked(mutex_);
  is_idle_ = !std::exchange(has_written_, false) && pending() == 0;
  return is_idle_ || !files_.dump;
}

void CodeOutput::flush() {
  uint64_t taken_at = 0;
  {
    const Locked locked(mutex_);
    if (!writer_.ok()) return;
    taken_at = now_ns();
    has_written_ = pending() != 0;
    std::swap(dump_batch_, writer_.dump());
    std::swap(side_batch_, writer_.side());
  }
  int error = write_fully(files_.side.get(), side_batch_.view());
  if (error == 0) error = write_fully(files_.dump.get(), dump_batch_.view());
  dump_batch_.clear();
  side_batch_.clear();
  if (error != 0) return stop(std::strerror(error));
  complete_until_ = taken_at;
}

size_t CodeOutput::pending_now() {
  const Locked locked(mutex_);
  return pending();
}

// A large renewal takes a second, and records must not wait that long.
bool CodeOutput::keep_up() {
  if (now_ns() > complete_until_ + kBatchDelayMs * kNsPerMs && cap_.has_room(files_, pending_now())) flush();
  return !exiting_ && !stopped();
}

void CodeOutput::renew_if_due() {
  if (exiting_ || size_of(files_.dump) == 0 || !cap_.is_due(files_, pending_now())) return;
  const auto interlude = [](void* self) { return static_cast<CodeOutput*>(self)->keep_up(); };
  const int error = cap_.renew(files_, dump_time_, interlude, this);
  if (error != 0 && error != ECANCELED) stop(std::strerror(error));
}

void CodeOutput::close_files() {
  Encoder stopped_at;
  stopped_at.u64(std::max<uint64_t>(complete_until_, quiet_until_));
  if (size_of(files_.side) >= jitdump::kSideHeaderSize) {
    write_fully(files_.side.get(), stopped_at.view(), jitdump::kStoppedAtOffset);
  }
  files_ = {};
  dump_batch_ = Encoder();
  side_batch_ = Encoder();
  const Locked locked(mutex_);
  writer_.dump() = Encoder();
  writer_.side() = Encoder();
}

void CodeOutput::run() {
  while (!stopped()) {
    wait_for_work();
    const bool last = exiting_;
    if (!files_.dump) {
      const Locked locked(mutex_);
      files_ = std::move(lent_files_);
    }
    if (files_.dump && !stopped()) renew_if_due();
    if (files_.dump && !stopped()) {
      flush();
      // After a failure, the process must not exit before the complaint is out.
      finished_ = last && !stopped();
    }
  }
  // With no cause, the recorder has left, and its last samples need the last code.
  if (files_.dump && stop_cause_ == nullptr) flush();
  close_files();
  if (const char* cause = stop_cause_)
    link_.complain("cannot write %s: %s", jitdump::file_name(getpid(), jitdump::kDumpSuffix).data(), cause);
  finished_ = true;
}

}  // namespace jitprof::agent
