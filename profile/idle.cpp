#include "profile/idle.h"

#include <algorithm>

#include "base/text.h"
#include "jitdump/thread_states.h"

namespace jitprof::profile {
namespace {

enum Sign : uint8_t { kWaits = 1, kAsksForWork = 2, kIsJava = 4, kIsVm = 8, kIsIncomplete = 16 };

/// Methods that only fetch a thread's next task, and run none. Endings, since libraries are often shaded.
constexpr auto kAskingForWork = std::to_array<std::string_view>({
    ".ThreadPoolExecutor.getTask",  // the JDK's and Tomcat's
    ".ForkJoinPool.awaitWork",
    "java.lang.ref.Reference.waitForReferencePendingList",
    "java.lang.ref.Reference.tryHandlePending",
    "java.lang.ref.ReferenceQueue.remove",
    "java.lang.VirtualThread.takeVirtualThreadListToUnblock",
    ".QueuedThreadPool$Runner.idleJobPoll",
    ".ReservedThreadExecutor$ReservedThread.reservedWait",
    ".ReservedThreadExecutor$ReservedThread.waitForTask",
    ".ManagedSelector.select",
    ".SingleThreadEventExecutor.takeTask",
    ".NioEventLoop.select",
    ".NioIoHandler.select",
    ".channel.epoll.Native.epollWait",
    ".CoroutineScheduler$Worker.park",
});

}  // namespace

uint8_t idle_signs_of(const symbols::Frame& frame) {
  if (frame.kind == symbols::FrameKind::kMarker) {
    if (!frame.incomplete_cause().empty()) return kIsIncomplete;
    const auto* state = std::ranges::find(jitdump::kThreadStateFrames, frame.name);
    const bool is_state = state != jitdump::kThreadStateFrames.end();
    return is_state && frame.name != frame_of(jitdump::ThreadState::kRunning) &&
                   frame.name != frame_of(jitdump::ThreadState::kBlocked)
               ? kWaits
               : 0;
  }
  if (symbols::is_jit(frame.kind)) {
    const bool asks = std::ranges::any_of(kAskingForWork, [&](auto ending) { return frame.name.ends_with(ending); });
    return asks ? kIsJava | kAsksForWork : kIsJava;
  }
  const std::string_view library = base_name(frame.library);
  return library == "libjvm.so" || library == "libjli.so" || library == "libprofjvmti.so" ? kIsVm : 0;
}

bool is_idle(uint8_t signs) {
  return (signs & kWaits) != 0 && ((signs & kAsksForWork) != 0 || (signs & (kIsJava | kIsVm | kIsIncomplete)) == kIsVm);
}

}  // namespace jitprof::profile
