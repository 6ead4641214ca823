#pragma once

// What a JVM's CPU time is spent on.

#include <array>

#include "profile/profile.h"

namespace jitprof::profile {

enum class Activity : uint8_t { kApplication, kCollector, kCompiler, kOtherVm, kKernel };
inline constexpr size_t kActivityCount = 5;

std::string_view name_of(Activity activity);

/// Goes by HotSpot's names for its threads, whole or cut to the kernel's 15 bytes. Never kKernel.
/// JDK 8 names none of them, and the "VM Thread", which is kOtherVm here, also runs the serial collector.
Activity activity_of_thread(std::string_view name);

/// The weight of each activity. A sample in the kernel is the kernel's on any thread; then the stack decides, where it
/// has one of HotSpot's own loops or collections, and otherwise the thread's name.
std::array<uint64_t, kActivityCount> split_by_activity(const Profile& profile, uint32_t event);

}  // namespace jitprof::profile
