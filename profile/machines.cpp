#include "profile/machines.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "perfdata/record_stream.h"

namespace jitprof::profile {
namespace {

/// Within a boot, the wall clock keeps its distance from the recording's until it is set or the host sleeps.
constexpr int64_t kMostOffsetJitter = 100 * kNsPerMs;

std::optional<uint64_t> wall_offset_of(const perfdata::Recording& recording) {
  const std::optional<perfdata::ClockData>& clocks = recording.features().clock_data;
  return clocks ? std::optional(clocks->wall_ns - clocks->clock_ns) : std::nullopt;
}

bool is_same_boot(std::optional<uint64_t> one, std::optional<uint64_t> other) {
  if (!one || !other) return !one && !other;
  return *one - *other + kMostOffsetJitter <= 2 * kMostOffsetJitter;
}

struct Beginning {
  DatedRecording dated;
  uint64_t wall_time = 0;
  std::string first_sample;
};

Beginning beginning_of(const perfdata::Recording& recording) {
  perfdata::OrderedStream stream(recording);
  while (const perfdata::Record* record = stream.next()) {
    if (record->type != PERF_RECORD_SAMPLE) continue;
    return {{&recording, record->time},
            record->time + wall_offset_of(recording).value_or(0),
            std::string(text_of(record->bytes))};
  }
  // Last, so that the profile does not take its clock.
  return {{&recording}, UINT64_MAX};
}

uint64_t count_samples(const perfdata::Recording& recording) {
  uint64_t count = 0;
  perfdata::RecordStream stream(recording);
  while (const perfdata::Record* record = stream.next()) count += record->type == PERF_RECORD_SAMPLE ? 1 : 0;
  return count;
}

}  // namespace

Machine Machines::of(const perfdata::Recording& recording, Profile& profile) {
  const std::string& hostname = recording.features().hostname;
  const std::optional<uint64_t> offset = wall_offset_of(recording);
  size_t earlier_boots = 0;
  for (const Boot& boot : boots_) {
    if (boot.hostname != hostname) continue;
    if (is_same_boot(boot.wall_offset, offset)) return boot.machine;
    ++earlier_boots;
  }
  if (!profile.wall_offset_ns) profile.wall_offset_ns = offset;
  boots_.push_back({hostname,
                    offset,
                    {static_cast<uint32_t>(profile.hosts.size()), offset ? *offset - *profile.wall_offset_ns : 0}});
  const std::string name = hostname.empty() ? "unknown" : hostname;
  profile.hosts.push_back(earlier_boots == 0 ? name : fmt::format("{}#{}", name, earlier_boots + 1));
  for (const Boot& boot : boots_) {
    if (boots_.size() == 1 || boot.wall_offset) continue;
    profile.add_note(
        fmt::format("Times from {} do not line up with the others: its recordings have no wall clock. "
                    "perf record stores it under -k 1.",
                    profile.hosts[boot.machine.host]));
  }
  return boots_.back().machine;
}

std::vector<DatedRecording> in_order_of_time(perfdata::Recordings recordings, Profile& profile) {
  if (recordings.size() == 1) return {{&recordings.front()}};
  std::vector<Beginning> beginnings;
  for (const perfdata::Recording& recording : recordings) beginnings.push_back(beginning_of(recording));
  const auto identity = [](const Beginning& one) {
    return std::tie(one.wall_time, one.dated.recording->features().hostname, one.first_sample);
  };
  // Of two copies, the one that was cut, or made while it was recorded, comes second.
  std::ranges::stable_sort(beginnings, [&](const Beginning& left, const Beginning& right) {
    if (identity(left) != identity(right)) return identity(left) < identity(right);
    return left.dated.start != 0 && count_samples(*left.dated.recording) > count_samples(*right.dated.recording);
  });
  std::vector<DatedRecording> ordered;
  const Beginning* kept = nullptr;
  for (const Beginning& next : beginnings) {
    if (kept != nullptr && next.dated.start != 0 && identity(next) == identity(*kept)) {
      profile.add_note(fmt::format("{} is left out: it is a copy of {}.", next.dated.recording->path(),
                                   kept->dated.recording->path()));
    } else {
      ordered.push_back((kept = &next)->dated);
    }
  }
  return ordered;
}

}  // namespace jitprof::profile
