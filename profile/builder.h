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
  uint32_t host = 0;
};

/// Stands for the threads of a host where they are not told apart.
inline ThreadKey all_threads(uint32_t host) {
  return {.name = "[all threads]", .process_name = "[all processes]", .host = host};
}

/// Adds samples to a profile, from a file or as they come. It applies the filter's threads and frames.
class Builder {
 public:
  Builder(Profile& profile, Filter filter, SampleListener on_sample = {});
  ~Builder();

  /// `frames` has the leaf first and is not empty.
  void add(uint32_t event, const ThreadKey& thread, std::span<const symbols::FrameId> frames, uint64_t time,
           Amount amount);

  // The steps of add(), apart from the event's total, for a caller that can spare some of them.

  /// Nullopt if the filter leaves the thread out.
  std::optional<uint32_t> intern_thread(const ThreadKey& thread);
  /// The number of all_threads(host), whatever the filter says.
  uint32_t all_threads_of(uint32_t host);
  bool selects(std::span<const symbols::FrameId> frames);
  /// The stack of `frames`, leaf first, on top of `callers`.
  StackId intern_stack(std::span<const symbols::FrameId> frames, StackId callers = kNoStack);
  /// The profile and the listener have the sample only after flush().
  void count(const Tally& sample, uint64_t time);
  void flush();

  /// Empties the profile, but for its frames, hosts and the names of its events.
  void forget_samples();

 private:
  struct Index;

  uint32_t number_of(const ThreadKey& thread);
  uint32_t& tally_number_of(const Tally& sample);

  Profile& profile_;
  Filter filter_;
  SampleListener on_sample_;
  std::unique_ptr<Index> index_;
};

}  // namespace jitprof::profile
