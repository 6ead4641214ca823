#pragma once

#include "browser/history.h"
#include "profile/load.h"
#include "report/source_finder.h"

namespace jitprof::browser {

/// The latest chunks of a recording that goes on, as a history. Older ones are deleted, so neither memory nor disk
/// grows with time.
class RecentChunks {
 public:
  /// The oldest then weighs 1.6% of the newest.
  static constexpr size_t kMostChunks = 32;
  /// After this many, all is read anew, which lets go of the names and libraries that are no longer sampled.
  static constexpr size_t kChunksUntilRenewal = 512;

  /// `keys` must outlive this object.
  explicit RecentChunks(const std::vector<report::SortKey>& keys);

  /// Keeps `most` chunks. One that cannot be read leaves only a note.
  void add(const std::string& path, size_t most);

  const History& history() const { return reading_->history; }
  /// What was lost since the start, and how well the newest chunk is named.
  const std::string& notes() const { return notes_; }
  /// Throws Error.
  std::string annotation_of(const symbols::Frame& method, const std::string& event,
                            report::SourceFinder& sources) const;

 private:
  struct Reading {
    Reading(const std::vector<report::SortKey>& keys, const profile::Filter& filter);
    void add(const std::string& path, size_t most);

    std::unique_ptr<perfdata::Recording> latest;
    profile::OpenProfile open;
    History history;
    size_t chunks = 0;
  };

  bool read(const std::string& path, size_t most);

  const std::vector<report::SortKey>& keys_;
  profile::Filter no_filter_;
  std::deque<std::string> paths_;
  std::optional<Reading> reading_;
  uint64_t lost_samples_ = 0;
  std::string notes_;
};

}  // namespace jitprof::browser
