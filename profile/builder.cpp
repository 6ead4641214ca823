#include "profile/builder.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <xxhash.h>

#include <map>

namespace jitprof::profile {
namespace {

constexpr uint32_t kLeftOut = UINT32_MAX;
constexpr size_t kRecentStacks = 1 << 16;

enum Verdict : uint8_t { kSelectedFrame = 1, kSelectedMethod = 2 };

uint64_t pack(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace

struct Builder::Index {
  struct RecentStack {
    XXH128_hash_t hash{};
    StackId stack = kNoStack;
  };
  struct LatestThread {
    uint32_t pid = 0;
    std::string name;
    uint32_t number = kLeftOut;
  };

  boost::unordered_flat_map<uint64_t, StackId> stacks;
  /// The callers of hot code repeat, and one hash of them all is far cheaper than a lookup for each frame.
  std::vector<RecentStack> recent_stacks{kRecentStacks};
  boost::unordered_flat_map<uint32_t, LatestThread> latest_threads;
  std::map<std::tuple<uint32_t, uint32_t, std::string>, uint32_t> threads;
  boost::unordered_flat_map<std::pair<uint64_t, uint32_t>, uint32_t> tallies;
  std::vector<uint8_t> verdicts;  ///< by frame
};

Builder::Builder(Profile& profile, Filter filter, SampleListener on_sample)
    : profile_(profile),
      filter_(std::move(filter)),
      on_sample_(std::move(on_sample)),
      index_(std::make_unique<Index>()) {}

Builder::~Builder() = default;

uint32_t Builder::intern_thread(const ThreadKey& thread) {
  const auto [entry, is_new] = index_->latest_threads.try_emplace(thread.tid);
  Index::LatestThread& latest = entry->second;
  if (!is_new && latest.pid == thread.pid && latest.name == thread.name) return latest.number;
  latest = {thread.pid, std::string(thread.name)};
  if (!filter_.selects_thread(thread.pid, thread.tid, thread.name)) return kLeftOut;
  latest.number =
      index_->threads.try_emplace({thread.pid, thread.tid, latest.name}, profile_.threads.size()).first->second;
  if (latest.number == profile_.threads.size()) {
    profile_.threads.push_back({thread.pid, thread.tid, latest.name, std::string(thread.process_name)});
  }
  return latest.number;
}

bool Builder::selects(std::span<const symbols::FrameId> frames) {
  std::vector<uint8_t>& verdicts = index_->verdicts;
  while (verdicts.size() < profile_.frames.size()) {
    const symbols::Frame& frame = profile_.frames[verdicts.size()];
    verdicts.push_back((filter_.selects_frame(frame) ? kSelectedFrame : 0) |
                       (filter_.selects_method(frame) ? kSelectedMethod : 0));
  }
  uint8_t found = 0;
  return std::ranges::any_of(
      frames, [&](symbols::FrameId frame) { return (found |= verdicts[frame]) == (kSelectedFrame | kSelectedMethod); });
}

StackId Builder::intern_call(StackId caller, symbols::FrameId frame) {
  // Most stacks come right after their caller, as part of a new chain, and are found there without the index.
  std::vector<Stack>& stacks = profile_.stacks;
  StackId id = caller == kNoStack ? 0 : caller + 1;
  if (id < stacks.size() && (stacks[id].caller != caller || stacks[id].frame != frame)) {
    id = index_->stacks.try_emplace(pack(caller, frame), stacks.size()).first->second;
  }
  if (id == stacks.size()) stacks.push_back({caller, frame});
  return id;
}

StackId Builder::intern_stack(std::span<const symbols::FrameId> frames) {
  const std::span<const symbols::FrameId> callers = frames.subspan(1);
  const XXH128_hash_t hash = XXH3_128bits(callers.data(), callers.size_bytes());
  Index::RecentStack& recent = index_->recent_stacks[hash.low64 % kRecentStacks];
  if (XXH128_isEqual(recent.hash, hash) == 0) {
    recent = {hash};
    for (auto frame = callers.rbegin(); frame != callers.rend(); ++frame)
      recent.stack = intern_call(recent.stack, *frame);
  }
  return intern_call(recent.stack, frames.front());
}

bool Builder::add(uint32_t event, const ThreadKey& thread, std::span<const symbols::FrameId> frames, uint64_t time,
                  Amount amount) {
  profile_.events[event].total += amount;
  const uint32_t thread_number = intern_thread(thread);
  if (thread_number == kLeftOut || !selects(frames)) return false;
  const StackId stack = intern_stack(frames);
  const auto [entry, is_new] =
      index_->tallies.try_emplace({pack(thread_number, stack), event}, profile_.tallies.size());
  if (is_new) profile_.tallies.push_back({event, thread_number, stack});
  profile_.tallies[entry->second].amount += amount;
  if (on_sample_ && amount.samples > 0) on_sample_({time, amount.weight, entry->second});
  return true;
}

}  // namespace jitprof::profile
