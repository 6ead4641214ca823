#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "profile/profile.h"

namespace jitprof::profile {

/// Brings the stacks of several profiles into one, where they can be compared. Frames get their stable names.
class Merger {
 public:
  /// Gives the frame that stands for another in the merged profile, or nullopt to leave it out.
  using FrameChoice = std::function<std::optional<symbols::Frame>(const symbols::Frame&)>;

  explicit Merger(Profile& merged);
  ~Merger();

  /// The merged stack for each of the profile's; kNoStack where no frame is left.
  std::vector<StackId> import_stacks(const Profile& profile, const FrameChoice& choose);

  StackId call(StackId caller, symbols::FrameId frame);

 private:
  struct Index;

  Profile& merged_;
  std::unique_ptr<Index> index_;
};

}  // namespace jitprof::profile
