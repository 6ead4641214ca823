#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "report/sort_keys.h"

namespace jitprof::report {

/// Numbers the frames and the threads that share a row, while a profile grows. Labels are made only when asked for.
class Groups {
 public:
  struct FrameGroup {
    uint64_t id;  ///< the same in any profile
    symbols::FrameId frame;
    symbols::FrameId host;  ///< the frame that it is inlined into, or itself
    bool is_selected;
  };
  struct ThreadGroup {
    uint64_t id;
    std::vector<std::string> cells;  ///< by key
  };

  /// All three must outlive this object.
  Groups(const profile::Profile& profile, const std::vector<SortKey>& keys, const profile::Filter& filter)
      : profile_(profile), keys_(keys), filter_(filter) {}

  /// The group of each of the profile's stacks, going by its leaf.
  std::vector<uint32_t> of_stacks();
  uint32_t of_thread(const profile::Thread& thread);

  size_t frame_group_count() const { return frames_.size(); }
  const FrameGroup& frames(uint32_t group) const { return frames_[group]; }
  const ThreadGroup& threads(uint32_t group) const { return threads_[group]; }
  /// For a key that is not about threads.
  std::string label_of(uint32_t frame_group, SortKey key) const;

 private:
  uint32_t of_frame(symbols::FrameId frame, symbols::FrameId host);

  const profile::Profile& profile_;
  const std::vector<SortKey>& keys_;
  const profile::Filter& filter_;
  std::optional<FrameLabels> labels_;
  size_t labelled_frames_ = 0;
  std::vector<FrameGroup> frames_;
  std::vector<ThreadGroup> threads_;
  boost::unordered_flat_map<uint64_t, uint32_t> by_frame_and_host_;
  boost::unordered_flat_map<uint64_t, uint32_t> frames_by_id_;
  boost::unordered_flat_map<uint64_t, uint32_t> threads_by_id_;
};

/// An id for `part` within `whole`.
uint64_t joined_id(uint64_t whole, uint64_t part);

}  // namespace jitprof::report
