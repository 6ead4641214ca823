#include "browser/recent_chunks.h"

#include <fmt/core.h>

#include "browser/annotations.h"
#include "browser/background_recorder.h"
#include "report/quality_text.h"

namespace jitprof::browser {

RecentChunks::Reading::Reading(const std::vector<report::SortKey>& keys, const profile::Filter& filter)
    : open({.lines = report::lines_needed_for(keys, filter),
            .keeps_threads = std::ranges::any_of(keys, report::is_about_thread),
            .shows_progress = false}),
      history(open.profile, keys, filter) {}

void RecentChunks::Reading::add(const std::string& path, size_t most) {
  auto recording = std::make_unique<perfdata::Recording>(path);
  open.forget_samples();
  open.add({recording.get(), 1});
  latest = std::move(recording);
  history.add_slice(most);
  ++chunks;
}

RecentChunks::RecentChunks(const std::vector<report::SortKey>& keys) : keys_(keys) {
  reading_.emplace(keys_, no_filter_);
}

void RecentChunks::add(const std::string& path, size_t most) {
  for (; paths_.size() >= most; paths_.pop_front()) delete_chunk(paths_.front());
  if (reading_->chunks >= kChunksUntilRenewal) {
    reading_.emplace(keys_, no_filter_);
    for (const std::string& kept : paths_) reading_->add(kept, most);
  }
  reading_->add(paths_.emplace_back(path), most);

  const profile::Profile& newest = reading_->open.profile;
  notes_ = report::quality_text(newest, "");
  if (lost_samples_ != 0) notes_ += fmt::format("Lost before the last refresh: {} samples.\n", lost_samples_);
  lost_samples_ += newest.lost_samples;
}

std::string RecentChunks::annotation_of(const symbols::Frame& method, const std::string& event,
                                        report::SourceFinder& sources) const {
  const std::vector<perfdata::Recording> recordings(paths_.begin(), paths_.end());
  profile::CodeProfile code(no_filter_);
  code.add(recordings);
  return annotation_in(code, recordings, sources, method, event);
}

}  // namespace jitprof::browser
