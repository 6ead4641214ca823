#pragma once

// The one in-memory model, on which every view stands. Its size follows the distinct stacks, not the samples.

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "perfdata/own_events.h"
#include "symbols/frame.h"

namespace jitprof::profile {

using StackId = uint32_t;
inline constexpr StackId kNoStack = UINT32_MAX;

/// A frame on top of a shorter stack, which has a smaller id. So one pass by id sees callers before callees.
struct Stack {
  StackId caller = kNoStack;
  symbols::FrameId frame = 0;
};

/// A thread under one name. One that was renamed is there once for each name that was sampled.
struct Thread {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string name;
  std::string process_name;
  uint32_t host = 0;
};

struct Amount {
  uint64_t samples = 0;
  uint64_t weight = 0;  ///< in the event's unit: nanoseconds, cycles, ...

  Amount& operator+=(const Amount& other) {
    samples += other.samples;
    weight += other.weight;
    return *this;
  }
};

enum class Unit : uint8_t { kCount, kNanoseconds, kBytes };

struct Event {
  std::string name;
  Unit unit = Unit::kCount;
  /// The samples of such an event differ widely in weight, so their number says little. Each event that counts bytes
  /// has a twin that counts objects.
  std::optional<perfdata::OwnEvent> own;
  /// All of the time range, whatever other filters left out.
  Amount total;

  bool is_cpu_time() const { return unit == Unit::kNanoseconds && !own; }
};

/// The samples that share an event, a thread and a stack.
struct Tally {
  uint32_t event = 0;
  uint32_t thread = 0;
  StackId stack = 0;
  Amount amount;  ///< an estimate, such as for unsampled system time, has weight but no samples
};

struct TimedSample {
  uint64_t time = 0;
  uint64_t weight = 0;
  uint32_t tally = 0;
};

/// Hears of each sample that a profile takes in, each recording's in time order.
using SampleListener = std::function<void(const TimedSample&)>;

struct Profile {
  symbols::FrameTable frames;
  std::vector<Stack> stacks;
  std::vector<Thread> threads;
  std::vector<Event> events;
  std::vector<Tally> tallies;
  /// A name for each boot of each machine. The second boot of "web" is "web#2".
  std::vector<std::string> hosts;
  size_t recordings = 0;

  // The first and last sample in the time range, on the profile's clock.
  uint64_t start_ns = UINT64_MAX;
  uint64_t end_ns = 0;
  std::optional<uint64_t> wall_offset_ns;  ///< added to such a time, gives the time since 1970

  uint64_t lost_samples = 0;
  uint64_t throttlings = 0;  ///< how often the kernel paused sampling; it does not say how many samples that cost
  std::vector<std::string> notes;

  const symbols::Frame& leaf_of(StackId stack) const { return frames[stacks[stack].frame]; }
  /// Empty if the profile has no other.
  std::string_view host_among_several(uint32_t host) const {
    return hosts.size() > 1 ? hosts[host] : std::string_view();
  }
  void add_note(std::string note) {
    if (std::ranges::find(notes, note) == notes.end()) notes.push_back(std::move(note));
  }
};

}  // namespace jitprof::profile
