#pragma once

// The events that jitprof samples itself. To perf each is a software event that it does not know, with a name.

#include <linux/perf_event.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace jitprof::perfdata {

/// A sample's period is the nanoseconds or bytes that it stands for. With bytes, its weight is the object's size.
enum class OwnEvent : uint8_t { kWall, kAlloc, kLock, kLive };

inline constexpr std::array<std::string_view, 4> kOwnEventNames = {"wall", "alloc", "lock", "live"};
/// "JP", far above the kernel's software events.
inline constexpr uint64_t kFirstOwnConfig = 0x4A50'0000;

constexpr std::string_view name_of(OwnEvent event) { return kOwnEventNames[static_cast<size_t>(event)]; }
constexpr uint64_t config_of(OwnEvent event) { return kFirstOwnConfig + static_cast<uint64_t>(event); }
constexpr bool counts_bytes(std::optional<OwnEvent> event) {
  return event == OwnEvent::kAlloc || event == OwnEvent::kLive;
}

constexpr std::optional<OwnEvent> own_event_of(const perf_event_attr& attr) {
  if (attr.type != PERF_TYPE_SOFTWARE || attr.config - kFirstOwnConfig >= kOwnEventNames.size()) return std::nullopt;
  return static_cast<OwnEvent>(attr.config - kFirstOwnConfig);
}

}  // namespace jitprof::perfdata
