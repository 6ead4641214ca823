#include "profile/quality.h"

namespace jitprof::profile {
namespace {

constexpr symbols::FrameId kNoFrame = UINT32_MAX;

/// What a stack's callers say of it.
struct Ancestry {
  symbols::FrameId root = 0;
  symbols::FrameId unnamed_caller = kNoFrame;
};

std::vector<Ancestry> ancestries_of(const Profile& profile) {
  std::vector<bool> is_unnamed(profile.frames.size());
  for (symbols::FrameId frame = 0; frame < profile.frames.size(); ++frame) {
    is_unnamed[frame] = !profile.frames[frame].unnamed_cause().empty();
  }
  std::vector<Ancestry> ancestries;
  ancestries.reserve(profile.stacks.size());
  for (const Stack& stack : profile.stacks) {
    Ancestry ancestry = stack.caller == kNoStack ? Ancestry{stack.frame} : ancestries[stack.caller];
    if (stack.caller != kNoStack && is_unnamed[profile.stacks[stack.caller].frame]) {
      ancestry.unnamed_caller = profile.stacks[stack.caller].frame;
    }
    ancestries.push_back(ancestry);
  }
  return ancestries;
}

}  // namespace

Quality quality_of(const Profile& profile) {
  const std::vector<Ancestry> ancestries = ancestries_of(profile);
  Quality quality;
  for (const Tally& tally : profile.tallies) {
    const uint64_t samples = tally.amount.samples;
    if (samples == 0) continue;
    const symbols::Frame& leaf = profile.leaf_of(tally.stack);
    const bool is_named = leaf.unnamed_cause().empty();
    quality.samples += samples;
    (is_named ? quality.named : quality.unnamed[leaf.unnamed_cause()]) += samples;
    // The recorder leaves an unnamed marker in place of an interpreted method.
    if (is_jit(leaf.kind) || (leaf.kind == symbols::FrameKind::kMarker && !is_named)) {
      quality.in_jit_code += samples;
      if (is_named) quality.named_in_jit_code += samples;
    }
    if ((leaf.marks & symbols::kCoarse) != 0) quality.in_coarse_code += samples;
    if ((leaf.marks & symbols::kRepaired) != 0) quality.repaired += samples;

    const Ancestry& ancestry = ancestries[tally.stack];
    if (ancestry.unnamed_caller != kNoFrame) {
      quality.with_unnamed_caller[profile.frames[ancestry.unnamed_caller].unnamed_cause()] += samples;
    }
    if (const std::string_view cause = profile.frames[ancestry.root].incomplete_cause(); !cause.empty()) {
      quality.incomplete[cause] += samples;
    }
  }
  return quality;
}

}  // namespace jitprof::profile
