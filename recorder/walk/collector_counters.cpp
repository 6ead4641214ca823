#include "recorder/walk/collector_counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.h"
#include "hotspot/vm_counters.h"

namespace jitprof::recorder {
namespace {

/// The young one, the full one, and the pauses of concurrent cycles.
constexpr int kCollectors = 3;

}  // namespace

CollectorCounters::CollectorCounters(const hotspot::Jvm& jvm, ProcessMemory& memory) : memory_(memory) {
  for (int number = 0; number < kCollectors; ++number) {
    const auto find = [&](const char* name) {
      return hotspot::find_counter(jvm, fmt::format("sun.gc.collector.{}.{}", number, name));
    };
    const uint64_t name = find("name");
    // Shenandoah counts its concurrent phases as it does its pauses.
    if (name == 0 || jvm.text_at(name).starts_with("Shenandoah")) continue;
    collectors_.push_back({{find("invocations"), find("time"), find("lastEntryTime"), find("lastExitTime")}});
  }
  const uint64_t started_at = value_at(hotspot::find_counter(jvm, "sun.rt.createVmBeginTime")) * kNsPerMs;
  are_ready_ = started_at != 0;
  origin_ = now_ns() - std::min(now_ns(), now_ns(CLOCK_REALTIME) - started_at);
}

uint64_t CollectorCounters::value_at(uint64_t address) {
  uint64_t value = 0;
  return memory_.read_directly(address, &value, sizeof(value)) ? value : 0;
}

// A pause's start sets `entry` and then `count`. Its end sets `exit` and `total`.
void CollectorCounters::look(uint32_t pid, jitdump::GcPauses& pauses) {
  for (Collector& collector : collectors_) {
    const Counters& at = collector.addresses;
    const uint64_t time = now_ns();
    const uint64_t count = value_at(at.count);
    if (collector.known && count <= collector.known->count) {
      collector.known_at = time;
      continue;
    }
    const Counters now{
        .count = count, .total = value_at(at.total), .entry = value_at(at.entry), .exit = value_at(at.exit)};
    if (now.exit < now.entry || value_at(at.count) != count || value_at(at.total) != now.total) continue;
    const std::optional<Counters> before = std::exchange(collector.known, now);
    const uint64_t earliest_exit = std::exchange(collector.known_at, time);
    if (!before) continue;
    // The VM's start is known only by the wall clock, which may have been set since.
    origin_ = std::clamp(origin_ + now.exit, earliest_exit, now_ns()) - now.exit;
    const uint64_t duration = now.exit - now.entry;
    const uint64_t total = now.total - before->total;
    pauses.add(pid, origin_ + now.entry, duration);
    if (count > before->count + 1)
      pauses.add_untimed(pid, count - before->count - 1, total - std::min(total, duration));
  }
}

}  // namespace jitprof::recorder
