#pragma once

#include <memory>
#include <span>

#include "profile/filter.h"
#include "profile/profile.h"

namespace jitprof::profile {

struct ThreadKey {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string_view name;
  std::string_view process_name;
};

/// Adds samples to a profile, from a file or as they come. It applies the filter's threads and frames.
class Builder {
 public:
  Builder(Profile& profile, Filter filter, SampleListener on_sample = {});
  ~Builder();

  /// `frames` has the leaf first and is not empty. Returns whether the filter let the sample through.
  bool add(uint32_t event, const ThreadKey& thread, std::span<const symbols::FrameId> frames, uint64_t time,
           Amount amount);

 private:
  struct Index;

  uint32_t intern_thread(const ThreadKey& thread);
  StackId intern_call(StackId caller, symbols::FrameId frame);
  StackId intern_stack(std::span<const symbols::FrameId> frames);
  bool selects(std::span<const symbols::FrameId> frames);

  Profile& profile_;
  Filter filter_;
  SampleListener on_sample_;
  std::unique_ptr<Index> index_;
};

}  // namespace jitprof::profile
