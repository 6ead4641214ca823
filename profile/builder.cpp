#include "profile/builder.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <map>

#include "profile/call_index.h"
#include "profile/idle.h"

namespace jitprof::profile {
namespace {

constexpr uint32_t kNoTally = UINT32_MAX;

enum Verdict : uint8_t { kSelectedFrame = 1, kSelectedMethod = 2 };

uint64_t pack(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

struct TallyKey {
  uint32_t thread;
  StackId stack;
  uint32_t event;

  bool operator==(const TallyKey&) const = default;
  friend size_t hash_value(const TallyKey& key) { return pack(key.thread ^ key.event << 20, key.stack); }
};

}  // namespace

struct Builder::Index {
  struct LatestThread {
    uint32_t pid = 0;
    std::string name;
    std::optional<uint32_t> number;
  };

  struct Waiting {
    Tally sample;
    uint64_t time;
    uint32_t tally;
  };

  std::vector<Waiting> waiting;
  CallIndex stacks;
  boost::unordered_flat_map<uint64_t, LatestThread> latest_threads;  ///< by host and tid
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, std::string>, uint32_t> threads;
  std::vector<uint32_t> all_threads;  ///< by host
  /// By stack, those of the first event and thread, which for many views are all.
  std::vector<uint32_t> first_tallies;
  boost::unordered_flat_map<TallyKey, uint32_t> tallies;
  // By frame.
  std::vector<uint8_t> verdicts;
  std::vector<uint8_t> idle_signs;
};

Builder::Builder(Profile& profile, Filter filter, SampleListener on_sample)
    : profile_(profile),
      filter_(std::move(filter)),
      on_sample_(std::move(on_sample)),
      index_(std::make_unique<Index>()) {}

Builder::~Builder() = default;

void Builder::forget_samples() {
  for (Event& event : profile_.events) event.total = {};
  profile_ = {.frames = std::move(profile_.frames),
              .events = std::move(profile_.events),
              .hosts = std::move(profile_.hosts),
              .wall_offset_ns = profile_.wall_offset_ns};
  *index_ = {};
}

uint32_t Builder::number_of(const ThreadKey& thread) {
  const std::string name(thread.name);
  const auto [entry, is_new] =
      index_->threads.try_emplace({thread.host, thread.pid, thread.tid, name}, profile_.threads.size());
  if (is_new) profile_.threads.push_back({thread.pid, thread.tid, name, std::string(thread.process_name), thread.host});
  return entry->second;
}

std::optional<uint32_t> Builder::intern_thread(const ThreadKey& thread) {
  const auto [entry, is_new] = index_->latest_threads.try_emplace(pack(thread.host, thread.tid));
  Index::LatestThread& latest = entry->second;
  if (!is_new && latest.pid == thread.pid && latest.name == thread.name) return latest.number;
  latest = {thread.pid, std::string(thread.name)};
  if (filter_.selects_thread(thread.pid, thread.tid, thread.name)) latest.number = number_of(thread);
  return latest.number;
}

uint32_t Builder::all_threads_of(uint32_t host) {
  std::vector<uint32_t>& numbers = index_->all_threads;
  while (numbers.size() <= host) numbers.push_back(number_of(all_threads(numbers.size())));
  return numbers[host];
}

bool Builder::selects(std::span<const symbols::FrameId> frames) {
  if (!filter_.chooses_frames()) return true;
  std::vector<uint8_t>& verdicts = index_->verdicts;
  while (verdicts.size() < profile_.frames.size()) {
    const symbols::Frame& frame = profile_.frames[verdicts.size()];
    verdicts.push_back((filter_.selects_frame(frame) ? kSelectedFrame : 0) |
                       (filter_.selects_method(frame) ? kSelectedMethod : 0));
    index_->idle_signs.push_back(filter_.hides_idle ? idle_signs_of(frame) : 0);
  }
  if (filter_.hides_idle) {
    uint8_t signs = 0;
    for (const symbols::FrameId frame : frames) signs |= index_->idle_signs[frame];
    if (is_idle(signs)) return false;
  }
  uint8_t found = 0;
  return std::ranges::any_of(
      frames, [&](symbols::FrameId frame) { return (found |= verdicts[frame]) == (kSelectedFrame | kSelectedMethod); });
}

StackId Builder::intern_stack(std::span<const symbols::FrameId> frames, StackId callers) {
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    callers = index_->stacks.intern(profile_.stacks, callers, *frame);
  }
  return callers;
}

uint32_t& Builder::tally_number_of(const Tally& sample) {
  if (sample.thread != 0 || sample.event != 0) {
    return index_->tallies.try_emplace({sample.thread, sample.stack, sample.event}, kNoTally).first->second;
  }
  return index_->first_tallies[sample.stack];
}

void Builder::count(const Tally& sample, uint64_t time) {
  constexpr size_t kMostWaiting = 128;
  index_->waiting.push_back({sample, time});
  if (index_->waiting.size() == kMostWaiting) flush();
}

// Each step misses the CPU's caches in a large profile. In short loops of their own, those misses overlap.
void Builder::flush() {
  std::vector<Index::Waiting>& waiting = index_->waiting;
  index_->first_tallies.resize(profile_.stacks.size(), kNoTally);
  for (auto& [sample, time, tally] : waiting) {
    uint32_t& number = tally_number_of(sample);
    if (number == kNoTally) {
      number = profile_.tallies.size();
      profile_.tallies.push_back({sample.event, sample.thread, sample.stack});
    }
    tally = number;
  }
  for (const auto& [sample, time, tally] : waiting) profile_.tallies[tally].amount += sample.amount;
  for (const auto& [sample, time, tally] : waiting) {
    if (on_sample_ && sample.amount.samples > 0) on_sample_({time, sample.amount.weight, tally});
  }
  waiting.clear();
}

void Builder::add(uint32_t event, const ThreadKey& thread, std::span<const symbols::FrameId> frames, uint64_t time,
                  Amount amount) {
  profile_.events[event].total += amount;
  const std::optional<uint32_t> number = intern_thread(thread);
  if (number && selects(frames)) count({event, *number, intern_stack(frames), amount}, time);
  flush();
}

}  // namespace jitprof::profile
