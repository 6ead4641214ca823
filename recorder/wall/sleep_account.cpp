#include "recorder/wall/sleep_account.h"

#include <algorithm>
#include <utility>

namespace jitprof::recorder {
namespace {

/// Fair looks all but never miss this many windows' worth of sleep. More is time that a hypervisor took from the
/// running thread, which the scheduler counts nowhere.
constexpr uint64_t kMostMissedWindows = 8;

}  // namespace

SleepAccount::Shares SleepAccount::add(const Look& look) {
  if (seen_at_ == 0) {
    seen_at_ = look.time;
    times_ = look.times;
  }
  const uint64_t elapsed = look.time - std::min(look.time, std::exchange(seen_at_, look.time));
  const SchedulerTimes before = std::exchange(times_, look.times);
  Shares shares{.run_ns = times_.run_ns - std::min(times_.run_ns, before.run_ns),
                .runnable_ns = times_.runnable_ns - std::min(times_.runnable_ns, before.runnable_ns),
                .runs = times_.runs - std::min(times_.runs, before.runs)};
  unshared_ += static_cast<int64_t>(elapsed - shares.run_ns - shares.runnable_ns);

  widest_gap_ = std::max({widest_gap_, elapsed, look.before_ns + look.after_ns});
  const bool was_asleep = std::exchange(is_asleep_, look.result != Look::Result::kAwake);
  // When the recorder was held up, the looks on both sides stand for that time too.
  const uint64_t delay = elapsed - std::min(elapsed, look.before_ns + (was_asleep ? claim_ : look.before_ns));
  if (was_asleep) claim_ += delay / 2;
  if (was_asleep && unshared_ < 0) shares.earlier_ns = std::exchange(unshared_, 0);
  // Time in the run queue is told only when it is over, so until the thread sleeps it would pass for sleep.
  if (!is_asleep_) return shares;

  const auto most = static_cast<int64_t>(kMostMissedWindows * std::exchange(widest_gap_, 0));
  const int64_t slept = std::clamp<int64_t>(std::exchange(unshared_, 0), 0, most);
  const auto earlier = static_cast<double>(std::exchange(claim_, look.after_ns));
  // Each wait has the part of the time between them that lies in its own window.
  if (const uint64_t later = look.before_ns + delay / 2; look.result != Look::Result::kStillAsleep) {
    shares.later_ns = static_cast<int64_t>(static_cast<double>(slept) * static_cast<double>(later) /
                                           (earlier + static_cast<double>(later)));
  }
  shares.earlier_ns += slept - shares.later_ns;
  return shares;
}

int64_t SleepAccount::close_wait() {
  if (is_asleep_) return 0;
  const int64_t share = std::clamp<int64_t>(unshared_, 0, 2 * static_cast<int64_t>(std::exchange(claim_, 0)));
  unshared_ -= share;
  return share;
}

}  // namespace jitprof::recorder
