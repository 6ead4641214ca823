#include "agent/visit.h"

#include <poll.h>

#include "agent/own_thread.h"
#include "base/clock.h"

namespace jitprof::agent {
namespace {

/// The previous recorder may have left just now.
constexpr uint64_t kHandOverLimit = 200 * kNsPerMs;

}  // namespace

channel::AttachResult Visit::open(const channel::Invitation& invitation, const channel::SocketAddress& address) {
  const timespec step = to_timespec(kNsPerMs);
  for (const uint64_t limit = now_ns() + kHandOverLimit; is_claimed_.exchange(true); nanosleep(&step, nullptr)) {
    if (now_ns() > limit) return channel::kBusy;
  }
  is_claimed_ = link_.open(invitation, address);
  return is_claimed_ ? channel::kAttached : channel::kRecorderUnreachable;
}

bool Visit::begin(VmAccess& access, channel::DumpPlace dump, CodeOutput* output, bool names_threads) {
  output_ = output;
  // Load events would do the same, but make the JVM keep an id for each compiled method for ever.
  if (const hotspot::VmFlag flag = access.flag("DebugNonSafepoints");
      dump == channel::DumpPlace::kNowhere && flag.address != 0 && flag.is_default) {
    bool* value = reinterpret_cast<bool*>(flag.address);
    if (!std::exchange(*value, true)) fine_scopes_ = value;
  }
  const bool has_begun = link_.greet(dump, names_threads) && start_own_thread<&Visit::serve>(*this) == 0;
  if (!has_begun) end();
  return has_begun;
}

void Visit::serve() {
  for (bool is_there = true; is_there;) {
    pollfd waited{.fd = link_.socket().get(), .events = POLLIN};
    if (poll(&waited, 1, timers_.cover_threads()) <= 0) continue;
    std::optional<channel::Attachments> files;
    is_there = link_.receive(files);
    if (output_ == nullptr || !files) continue;
    auto& [dump, side] = *files;
    side ? output_->adopt({.dump = std::move(dump), .side = std::move(side)}) : output_->stop(nullptr);
  }
  end();
}

void Visit::end() {
  link_.close();
  timers_.stop();
  if (fine_scopes_ != nullptr) *std::exchange(fine_scopes_, nullptr) = false;
  if (output_ != nullptr) output_->stop(nullptr);
  is_claimed_ = false;
}

}  // namespace jitprof::agent
