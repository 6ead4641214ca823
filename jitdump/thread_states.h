#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace jitprof::jitdump {

enum class ThreadState : uint8_t { kRunning, kRunnable, kSleeping, kParked, kBlocked, kInIo };

/// One of these markers is the leaf of each sample of wall.
inline constexpr auto kThreadStateFrames = std::to_array<std::string_view>(
    {"[running]", "[runnable]", "[sleeping]", "[parked]", "[blocked on a monitor]", "[in I/O]"});

constexpr std::string_view frame_of(ThreadState state) { return kThreadStateFrames[static_cast<size_t>(state)]; }

}  // namespace jitprof::jitdump
