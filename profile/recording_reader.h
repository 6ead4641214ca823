#pragma once

#include "profile/load.h"
#include "symbols/caller_cache.h"
#include "unwind/offline_unwinder.h"

namespace jitprof::profile {

/// Takes one recording into a profile, a sample at a time. All members throw Error.
class RecordingReader {
 public:
  /// Far above the 8,180 addresses of the largest record, each with the JVM's 15 levels of inlining.
  static constexpr size_t kMaxStackDepth = 1 << 18;

  RecordingReader(const perfdata::Recording& recording, OpenProfile& open);

  /// Reads up to the next sample. False at the end.
  bool advance();
  /// Of that sample, on the profile's clock.
  uint64_t time() const { return next_->time + source_.machine.time_shift; }
  void add_sample();
  /// Adds the notes and losses.
  Source finish();

  uint64_t position() const { return stream_.position(); }

 private:
  struct KnownCallers {
    uint64_t from = 0;
    uint64_t until = 0;
    StackId stack = kNoStack;
    uint32_t number = 0;
    // The latest sample with these callers.
    uint64_t ip = 0;
    uint64_t leaf_until = 0;
    StackId whole_stack = kNoStack;
  };
  struct Upcoming {
    perfdata::Sample sample;
    std::optional<symbols::CallersKey> callers;
  };

  void add_events();
  uint32_t number_of(Event event, uint32_t search_from);
  void add_other_record(const perfdata::Record& record);
  std::optional<uint32_t> thread_of(const perfdata::Sample& sample);
  void decode_run();
  std::optional<symbols::CallersKey> callers_of(const perfdata::Sample& sample);
  StackId add_leaf(KnownCallers& known, const perfdata::Sample& sample, const symbols::ResolvedStack& stack);
  /// Nullopt if the filter leaves the sample out.
  std::optional<StackId> stack_of(const perfdata::Sample& sample, const std::optional<symbols::CallersKey>& callers);
  void visit(const perfdata::Sample& sample);
  void find_summary_beside_dumps();
  void add_unsampled_system_time(const jitdump::Summary& summary);

  const perfdata::Recording& recording_;
  OpenProfile& open_;
  const LoadOptions& options_;
  Profile& profile_;
  Builder& builder_;
  std::optional<jitdump::Summary> summary_;
  Source source_;
  symbols::Resolver& resolver_;
  unwind::OfflineUnwinder unwinder_;
  perfdata::OrderedStream stream_;
  const perfdata::Record* next_ = nullptr;
  /// Samples that follow each other with no other record between them. The one at `in_run_` is `next_`.
  std::vector<Upcoming> run_;
  size_t in_run_ = 0;

  struct EventState {
    uint32_t in_profile = 0;
    bool is_selected = false;
    uint64_t weight = 0;
    /// In the profile, the event that counts this one's objects.
    std::optional<uint32_t> objects;
    /// Carried from sample to sample, so that rounding has no bias.
    double part_of_object = 0.5;

    Amount objects_of(const perfdata::Sample& sample);
  };
  std::vector<EventState> events_;
  symbols::CallerCache<KnownCallers> known_callers_;
  std::vector<symbols::CodeAddress> addresses_;
  // Of the latest sample.
  uint32_t callers_number_ = 0;
  bool repeats_leaf_ = false;
  uint64_t lost_in_rings_ = 0;
  uint64_t lost_by_final_count_ = 0;
};

}  // namespace jitprof::profile
