#include "profile/load.h"

#include <fmt/core.h>
#include <malloc.h>

#include "base/error.h"
#include "base/progress.h"
#include "profile/recording_reader.h"
#include "symbols/notes.h"

namespace jitprof::profile {
namespace {

constexpr size_t kManyStacks = 2'000'000;

void require_selected_event(perfdata::Recordings recordings, const Filter& filter) {
  symbols::Notes distinct_names;
  for (const perfdata::Recording& recording : recordings) {
    for (const perfdata::Event& event : recording.events()) {
      if (filter.selects_event(event.name)) return;
      distinct_names.add(event.name);
      if (!counts_bytes(perfdata::own_event_of(event.attr))) continue;
      const std::string objects = event.name + std::string(kObjectsSuffix);
      if (filter.selects_event(objects)) return;
      distinct_names.add(objects);
    }
  }
  std::string names;
  for (const std::string& name : distinct_names.all()) names += (names.empty() ? "" : ", ") + name;
  throw Error(fmt::format("{} has no event '{}', only {}", perfdata::name_of(recordings), filter.events.front(), names),
              "Name one of those, or leave out --event.");
}

uint64_t size_of(perfdata::Recordings recordings) {
  uint64_t size = 0;
  for (const perfdata::Recording& recording : recordings) size += recording.data().size();
  return size;
}

}  // namespace

OpenProfile::OpenProfile(LoadOptions options)
    : options_(std::move(options)),
      symbols_(profile.frames, {options_.lines, options_.filter.scopes, options_.names_native_code}),
      builder_(profile, options_.filter, options_.on_sample) {}

void OpenProfile::keep(Source source) {
  if (!options_.keeps_code) sources_.clear();
  sources_.push_back(std::move(source));
}

void OpenProfile::add(perfdata::Recordings recordings) {
  require_selected_event(recordings, options_.filter);
  std::vector<DatedRecording> waiting = in_order_of_time(recordings, profile);
  for (DatedRecording& dated : waiting) dated.start += machines_.of(*dated.recording, profile).time_shift;
  profile.recordings += waiting.size();
  std::ranges::reverse(waiting);

  Progress progress(options_.shows_progress ? "Reading the recording" : "", size_of(recordings));
  uint64_t bytes_read = 0;
  std::multimap<uint64_t, std::unique_ptr<RecordingReader>> readers;  // by the time of the next sample
  while (!readers.empty() || !waiting.empty()) {
    const auto next_start = [&] {
      return options_.interleaves && !waiting.empty() ? waiting.back().start : UINT64_MAX;
    };
    std::unique_ptr<RecordingReader> reader;
    bool has_sample = true;
    if (readers.empty() || next_start() < readers.begin()->first) {
      reader = std::make_unique<RecordingReader>(*waiting.back().recording, *this);
      waiting.pop_back();
      has_sample = reader->advance();
    } else {
      reader = std::move(readers.extract(readers.begin()).mapped());
    }
    const uint64_t turn_ends = std::min(next_start(), readers.empty() ? UINT64_MAX : readers.begin()->first);
    bytes_read -= reader->position();
    for (; has_sample && reader->time() <= turn_ends; has_sample = reader->advance()) {
      progress.reach(bytes_read + reader->position());
      reader->add_sample();
    }
    bytes_read += reader->position();
    if (has_sample) {
      const uint64_t time = reader->time();
      readers.emplace(time, std::move(reader));
    } else {
      keep(reader->finish());
    }
  }
}

Profile load(perfdata::Recordings recordings, const LoadOptions& options) {
  OpenProfile open(options);
  open.add(recordings);
  return std::move(open.profile);
}

OpenProfile& load_until_exit(perfdata::Recordings recordings, const LoadOptions& options) {
  // Leak checkers still find the profiles through this pointer.
  static auto* const loaded = new std::vector<std::unique_ptr<OpenProfile>>;
  std::unique_ptr<OpenProfile>& open = loaded->emplace_back(std::make_unique<OpenProfile>(options));
  open->add(recordings);
  // The view of a large profile needs the room that the resolver and the indexes took.
  if (!options.keeps_code && open->profile.stacks.size() > kManyStacks) {
    Profile profile = std::move(open->profile);
    open = std::make_unique<OpenProfile>(options);
    open->profile = std::move(profile);
    malloc_trim(0);
  }
  return *open;
}

}  // namespace jitprof::profile
