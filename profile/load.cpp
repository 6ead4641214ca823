#include "profile/load.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/progress.h"
#include "jitdump/summary.h"
#include "profile/builder.h"
#include "symbols/resolver.h"
#include "unwind/offline_unwinder.h"

namespace jitprof::profile {
namespace {

bool counts_nanoseconds(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_SOFTWARE &&
         (attr.config == PERF_COUNT_SW_CPU_CLOCK || attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

bool follows_cpu_time(const perf_event_attr& attr) {
  return counts_nanoseconds(attr) ||
         (attr.type == PERF_TYPE_HARDWARE && static_cast<uint32_t>(attr.config) == PERF_COUNT_HW_CPU_CYCLES);
}

class Loader {
 public:
  Loader(const perfdata::Recording& recording, const LoadOptions& options, Profile& profile,
         symbols::Resolver& resolver)
      : recording_(recording),
        options_(options),
        filter_(options.filter),
        profile_(profile),
        resolver_(resolver),
        unwinder_(recording, resolver),
        builder_(profile, options.filter, options.on_sample) {}

  void run() {
    add_events();
    perfdata::OrderedStream stream(recording_);
    Progress progress(options_.shows_progress ? "Reading the recording" : "", recording_.data().size());
    while (const perfdata::Record* record = stream.next()) {
      progress.reach(stream.position());
      add(*record);
    }
    profile_.lost_samples += std::max(lost_in_rings_, lost_by_final_count_);
    if (stream.cut()) profile_.notes.push_back(perfdata::cut_notice(recording_));
    if (const std::optional<jitdump::Summary> summary = find_summary()) {
      profile_.notes.insert(profile_.notes.end(), summary->notes.begin(), summary->notes.end());
      if (summary->kernel_refused) add_unsampled_system_time(*summary);
    }
    if (std::string advice = unwinder_.advice(); !advice.empty()) profile_.notes.push_back(std::move(advice));
    for (std::string& note : resolver_.notes()) profile_.notes.push_back(std::move(note));
  }

 private:
  void add_events() {
    std::string names;
    for (const perfdata::Event& event : recording_.events()) {
      profile_.events.push_back({event.name, counts_nanoseconds(event.attr)});
      is_selected_.push_back(filter_.selects_event(event.name));
      names += (names.empty() ? "" : ", ") + event.name;
    }
    if (std::ranges::count(is_selected_, true) == 0) {
      throw Error(fmt::format("{} has no event '{}', only {}", recording_.path(), filter_.events.front(), names),
                  "Name one of those, or leave out --event.");
    }
  }

  void add(const perfdata::Record& record) {
    const std::endian order = recording_.order();
    switch (record.type) {
      case PERF_RECORD_SAMPLE: {
        const perf_event_attr& attr = recording_.events()[record.event].attr;
        return add_sample(record.event,
                          checked(perfdata::decode_sample(record.bytes, attr, order), recording_, record));
      }
      case PERF_RECORD_LOST:
        lost_in_rings_ += checked(perfdata::decode_lost(record.bytes, order), recording_, record).count;
        return;
      case PERF_RECORD_LOST_SAMPLES:
        // Those with no time are perf's closing totals, which count the LOST records' samples again.
        (record.time == 0 ? lost_by_final_count_ : profile_.lost_samples) +=
            checked(perfdata::decode_lost_samples(record.bytes, order), recording_, record).count;
        return;
      case PERF_RECORD_THROTTLE:
        ++profile_.throttlings;
        return;
      default:
        resolver_.processes().apply(record);
    }
  }

  void add_sample(uint32_t event, perfdata::Sample&& sample) {
    if (!first_time_) first_time_ = sample.time;
    if (!is_selected_[event] || sample.time < filter_.time.start.on_clock(*first_time_) ||
        sample.time > filter_.time.stop.on_clock(*first_time_)) {
      return;
    }
    unwinder_.complete(sample, recording_.events()[event].attr);
    const symbols::ProcessTable& table = resolver_.processes();
    const ThreadKey thread{sample.pid, sample.tid, table.thread_name(sample.tid), table.thread_name(sample.pid)};
    const Amount amount{1, std::max<uint64_t>(sample.period, 1)};
    const bool is_kept = builder_.add(event, thread, resolver_.stack_of(sample), sample.time, amount);
    if (is_kept && options_.visit) options_.visit({event, sample, resolver_.latest_addresses(), resolver_});
  }

  /// perf inject writes a recording with no folder of its own, but with images beside the first one's dumps.
  std::optional<jitdump::Summary> find_summary() {
    std::vector<std::string> folders = {jit_folder_of(recording_.path())};
    for (const symbols::JitDump* dump : resolver_.processes().dumps()) {
      folders.push_back(dump->path().substr(0, dump->path().rfind('/')));
    }
    for (const std::string& folder : folders) {
      if (auto summary = jitdump::read_summary_of(folder, recording_.events().front().ids)) return summary;
    }
    return std::nullopt;
  }

  void add_unsampled_system_time(const jitdump::Summary& summary) {
    if (summary.user_ns == 0) return;
    const double per_user_time = static_cast<double>(summary.system_ns) / static_cast<double>(summary.user_ns);
    const symbols::FrameId frame = profile_.frames.intern(
        {.name = kUnsampledKernel, .library = symbols::kKernelLibrary, .kind = symbols::FrameKind::kKernel});
    for (uint32_t event = 0; event < profile_.events.size(); ++event) {
      const double weight = static_cast<double>(profile_.events[event].total.weight) * per_user_time;
      if (weight < 1 || weight > 1e18 || !follows_cpu_time(recording_.events()[event].attr)) continue;
      builder_.add(event, {.name = "[all threads]", .process_name = "[all processes]"}, {&frame, 1}, 0,
                   {.weight = static_cast<uint64_t>(weight)});
    }
  }

  const perfdata::Recording& recording_;
  const LoadOptions& options_;
  const Filter& filter_;
  Profile& profile_;
  symbols::Resolver& resolver_;
  unwind::OfflineUnwinder unwinder_;
  Builder builder_;
  std::vector<bool> is_selected_;  ///< by event
  std::optional<uint64_t> first_time_;
  uint64_t lost_in_rings_ = 0;
  uint64_t lost_by_final_count_ = 0;
};

}  // namespace

OpenProfile::OpenProfile(const perfdata::Recording& recording, const LoadOptions& options)
    : resolver(recording, profile.frames, options.lines, options.filter.scopes, options.names_native_code) {
  Loader(recording, options, profile, resolver).run();
}

Profile load(const perfdata::Recording& recording, const LoadOptions& options) {
  return OpenProfile(recording, options).profile;
}

}  // namespace jitprof::profile
