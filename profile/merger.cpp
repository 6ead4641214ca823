#include "profile/merger.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "profile/call_index.h"
#include "profile/stable_names.h"

namespace jitprof::profile {

struct Merger::Index {
  CallIndex stacks;
  boost::unordered_flat_map<std::string, std::string> stable_names;
};

Merger::Merger(Profile& merged) : merged_(merged), index_(std::make_unique<Index>()) {}

Merger::~Merger() = default;

StackId Merger::call(StackId caller, symbols::FrameId frame) {
  return index_->stacks.intern(merged_.stacks, caller, frame);
}

std::vector<StackId> Merger::import_stacks(const Profile& profile, const FrameChoice& choose) {
  std::vector<std::optional<symbols::FrameId>> frames(profile.frames.size());
  for (symbols::FrameId id = 0; id < frames.size(); ++id) {
    std::optional<symbols::Frame> chosen = choose(profile.frames[id]);
    if (!chosen) continue;
    const auto [known, is_new] = index_->stable_names.try_emplace(std::string(chosen->name));
    if (is_new) known->second = stable_name(chosen->name);
    chosen->name = known->second;
    frames[id] = merged_.frames.intern(*chosen);
  }
  std::vector<StackId> stacks;
  stacks.reserve(profile.stacks.size());
  for (const Stack& stack : profile.stacks) {
    const StackId caller = stack.caller == kNoStack ? kNoStack : stacks[stack.caller];
    stacks.push_back(frames[stack.frame] ? call(caller, *frames[stack.frame]) : caller);
  }
  return stacks;
}

}  // namespace jitprof::profile
