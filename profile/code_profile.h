#pragma once

// Samples by instruction, where Profile has them by frame.

#include "profile/load.h"

namespace jitprof::profile {

/// A compilation, stub or function that is on some stack. An interpreted method or kernel function has no bytes.
struct SampledCode {
  symbols::MachineCode machine;
  symbols::FrameId frame = 0;  ///< the outermost one of some instruction
  // One process that ran it, and when.
  symbols::Resolver* resolver = nullptr;
  uint32_t pid = 0;
  uint64_t time = 0;
};

/// An address that was sampled, or that made a call.
struct Spot {
  uint32_t code = 0;
  uint64_t offset = 0;
  bool is_call = false;                  ///< then the offset is that of the instruction's last byte
  std::vector<symbols::FrameId> frames;  ///< innermost first; native code has no lines here
};

struct SpotStack {
  StackId caller = kNoStack;  ///< has a smaller id
  uint32_t spot = 0;
};

struct SampledSpots {
  std::vector<SampledCode> code;
  std::vector<Spot> spots;
  std::vector<SpotStack> stacks;
  std::vector<std::vector<std::pair<StackId, Amount>>> amounts;  ///< by event, up to the last that has samples
};

struct CodeProfile : SampledSpots, OpenProfile {
  /// Holds the samples that `filter` lets through, of the recordings that are then added.
  explicit CodeProfile(const Filter& filter);

  const symbols::Frame& frame(symbols::FrameId id) const { return profile.frames[id]; }
};

}  // namespace jitprof::profile
