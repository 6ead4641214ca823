#include "browser/recent_chunks.h"

#include <fmt/core.h>
#include <malloc.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "browser/annotations.h"
#include "report/quality_text.h"

namespace jitprof::browser {

RecentChunks::Reading::Reading(const std::vector<report::SortKey>& keys, const profile::Filter& filter)
    : open({.lines = report::lines_needed_for(keys, filter),
            .keeps_threads = std::ranges::any_of(keys, report::is_about_thread),
            .shows_progress = false}),
      history(open.profile, keys, filter) {}

void RecentChunks::Reading::add(const std::string& path, size_t most) {
  ++chunks;
  auto recording = std::make_unique<perfdata::Recording>(path);
  open.forget_samples();
  open.add({recording.get(), 1});
  latest = std::move(recording);
  history.add_slice(most);
}

RecentChunks::RecentChunks(const std::vector<report::SortKey>& keys) : keys_(keys) {
  reading_.emplace(keys_, no_filter_);
}

void RecentChunks::add(const std::string& path, size_t most) {
  for (; paths_.size() >= most; paths_.pop_front()) delete_recording(paths_.front());
  if (reading_->chunks >= kChunksUntilRenewal) {
    reading_.emplace(keys_, no_filter_);
    for (const std::string& kept : std::exchange(paths_, {})) read(kept, most);
    // Or the buffers in which symbols were read would stay resident, which is some 10 MB.
    malloc_trim(0);
  }
  if (!read(path, most)) return;
  const profile::Profile& newest = reading_->open.profile;
  notes_ = report::quality_text(newest, "Last refresh: ");
  if (lost_samples_ != 0) notes_ += fmt::format("Lost before that: {} samples.\n", lost_samples_);
  lost_samples_ += newest.lost_samples;
}

// One process's damaged dump, which may soon be gone, is no reason to stop watching a whole machine.
bool RecentChunks::read(const std::string& path, size_t most) try {
  reading_->add(path, most);
  paths_.push_back(path);
  return true;
} catch (const Error& error) {
  delete_recording(path);
  notes_ = printable(fmt::format("The last refresh is left out: {}. {}", error.what(), error.remedy())) + "\n";
  return false;
}

std::string RecentChunks::annotation_of(const symbols::Frame& method, const std::string& event,
                                        report::SourceFinder& sources) const {
  const std::vector<perfdata::Recording> recordings(paths_.begin(), paths_.end());
  profile::CodeProfile code(no_filter_);
  code.add(recordings);
  return annotation_in(code, recordings, sources, method, event);
}

}  // namespace jitprof::browser
