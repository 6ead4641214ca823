#include "profile/recording_reader.h"

#include <fmt/core.h>

#include "base/error.h"

namespace jitprof::profile {
namespace {

/// Enough for the lookups to overlap, and few enough for the samples to stay in the first-level cache.
constexpr size_t kLongestRun = 32;

bool counts_nanoseconds(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_SOFTWARE &&
         (attr.config == PERF_COUNT_SW_CPU_CLOCK || attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

bool follows_cpu_time(const perf_event_attr& attr) {
  return counts_nanoseconds(attr) ||
         (attr.type == PERF_TYPE_HARDWARE && static_cast<uint32_t>(attr.config) == PERF_COUNT_HW_CPU_CYCLES);
}

Event profile_event(const perfdata::Event& event) {
  const std::optional<perfdata::OwnEvent> own = perfdata::own_event_of(event.attr);
  if (counts_bytes(own)) return {event.name, Unit::kBytes, own};
  return {event.name, own || counts_nanoseconds(event.attr) ? Unit::kNanoseconds : Unit::kCount, own};
}

}  // namespace

RecordingReader::RecordingReader(const perfdata::Recording& recording, OpenProfile& open)
    : recording_(recording),
      open_(open),
      options_(open.options_),
      profile_(open.profile),
      builder_(open.builder_),
      summary_(jitdump::read_summary_of(jit_folder_of(recording.path()), recording.events().front().ids)),
      source_{recording, open.machines_.of(recording, profile_),
              std::make_unique<symbols::Resolver>(recording, open.symbols_, summary_ ? summary_->kernel_symbols : "")},
      resolver_(*source_.resolver),
      unwinder_(recording, resolver_),
      stream_(recording) {
  add_events();
}

// Two events of one name in one recording stay two.
void RecordingReader::add_events() {
  std::map<std::string_view, uint32_t> search_from;
  for (const perfdata::Event& event : recording_.events()) {
    uint32_t& number = search_from[event.name];
    number = number_of(profile_event(event), number);
    events_.push_back({number++, options_.filter.selects_event(event.name)});
  }
  for (EventState& event : events_) {
    const Event& bytes = profile_.events[event.in_profile];
    if (bytes.unit != Unit::kBytes) continue;
    const Event objects{bytes.name + std::string(kObjectsSuffix), Unit::kCount, bytes.own};
    // Code is annotated with bytes only.
    const bool is_named =
        !options_.keeps_code && !options_.filter.events.empty() && options_.filter.selects_event(objects.name);
    if (is_named || (options_.counts_objects && event.is_selected)) event.objects = number_of(objects, 0);
  }
}

uint32_t RecordingReader::number_of(Event event, uint32_t search_from) {
  uint32_t number = search_from;
  while (number < profile_.events.size() && profile_.events[number].name != event.name) ++number;
  if (number == profile_.events.size()) profile_.events.push_back(std::move(event));
  return number;
}

Amount RecordingReader::EventState::objects_of(const perfdata::Sample& sample) {
  const uint64_t size = std::max<uint64_t>(sample.weight, 1);
  part_of_object += static_cast<double>(sample.period % size) / static_cast<double>(size);
  const bool is_whole = part_of_object >= 1;
  if (is_whole) part_of_object -= 1;
  return {1, sample.period / size + (is_whole ? 1 : 0)};
}

bool RecordingReader::advance() {
  while ((next_ = stream_.next()) != nullptr && next_->type != PERF_RECORD_SAMPLE) add_other_record(*next_);
  if (next_ != nullptr && ++in_run_ >= run_.size()) decode_run();
  return next_ != nullptr;
}

void RecordingReader::decode_run() {
  run_.clear();
  in_run_ = 0;
  const auto decode = [&](const perfdata::Record& record) {
    const perf_event_attr& attr = recording_.events()[record.event].attr;
    Upcoming& upcoming =
        run_.emplace_back(checked(perfdata::decode_sample(record.bytes, attr, recording_.order()), recording_, record));
    upcoming.callers = callers_of(upcoming.sample);
  };
  decode(*next_);
  for (const perfdata::Record& record : stream_.ahead()) {
    if (record.type != PERF_RECORD_SAMPLE || run_.size() == kLongestRun) break;
    decode(record);
  }
  for (const Upcoming& upcoming : run_) {
    if (upcoming.callers) known_callers_.prefetch(*upcoming.callers);
  }
}

void RecordingReader::add_other_record(const perfdata::Record& record) {
  const std::endian order = recording_.order();
  switch (record.type) {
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

std::optional<uint32_t> RecordingReader::thread_of(const perfdata::Sample& sample) {
  const uint32_t host = source_.machine.host;
  if (!options_.keeps_threads && !options_.filter.chooses_threads()) return builder_.all_threads_of(host);
  const symbols::ProcessTable& table = resolver_.processes();
  const ThreadKey thread{sample.pid, sample.tid, table.thread_name(sample.tid), table.thread_name(sample.pid), host};
  const std::optional<uint32_t> number = builder_.intern_thread(thread);
  return number && !options_.keeps_threads ? builder_.all_threads_of(host) : number;
}

std::optional<symbols::CallersKey> RecordingReader::callers_of(const perfdata::Sample& sample) {
  if (options_.filter.chooses_frames()) return std::nullopt;
  return symbols::callers_key_of(sample, resolver_.processes().process(sample.pid).version);
}

StackId RecordingReader::add_leaf(KnownCallers& known, const perfdata::Sample& sample,
                                  const symbols::ResolvedStack& stack) {
  known.from = sample.time;
  known.ip = sample.ip;
  known.leaf_until = stack.leaf_holds_until;
  return known.whole_stack = builder_.intern_stack(stack.frames.first(stack.leaf_size), known.stack);
}

std::optional<StackId> RecordingReader::stack_of(const perfdata::Sample& sample,
                                                 const std::optional<symbols::CallersKey>& callers) {
  KnownCallers* known = callers ? &known_callers_[*callers] : nullptr;
  if (known != nullptr && known->from <= sample.time && sample.time < known->until) {
    callers_number_ = known->number;
    repeats_leaf_ = known->ip == sample.ip && sample.time < known->leaf_until;
    if (repeats_leaf_) return known->whole_stack;
    return add_leaf(*known, sample,
                    resolver_.stack_of({.misc = sample.misc, .ip = sample.ip, .pid = sample.pid, .time = sample.time}));
  }
  const symbols::ResolvedStack stack = resolver_.stack_of(sample, kMaxStackDepth);
  if (stack.frames.size() > kMaxStackDepth) {
    throw Error(
        fmt::format("{} has a stack of more than {} frames, which is the limit", recording_.path(), kMaxStackDepth),
        "No runtime inlines that deeply. Restore the recording and its folder from a copy, or record again.");
  }
  if (!builder_.selects(stack.frames)) return std::nullopt;
  repeats_leaf_ = false;
  callers_number_ = known != nullptr ? ++open_.latest_callers_number_ : 0;
  if (known == nullptr) return builder_.intern_stack(stack.frames);
  *known = {.until = stack.callers_hold_until,
            .stack = builder_.intern_stack(stack.frames.subspan(stack.leaf_size)),
            .number = callers_number_};
  return add_leaf(*known, sample, stack);
}

void RecordingReader::add_sample() {
  auto& [sample, callers] = run_[in_run_];
  EventState& event = events_[next_->event];
  if (!open_.first_time_) open_.first_time_ = time();
  const TimeRange& range = options_.filter.time;
  if ((!event.is_selected && !event.objects) || time() < range.start.on_clock(*open_.first_time_) ||
      time() > range.stop.on_clock(*open_.first_time_)) {
    return;
  }
  const Amount amount{1, std::max<uint64_t>(sample.period, 1)};
  const Amount objects = event.objects ? event.objects_of(sample) : Amount();
  // Beside idle time, all other shares would round to nothing.
  Event& counted = profile_.events[event.in_profile];
  const bool totals_only_shown = options_.filter.hides_idle && counted.own == perfdata::OwnEvent::kWall;
  if (event.is_selected && !totals_only_shown) counted.total += amount;
  if (event.objects) profile_.events[*event.objects].total += objects;
  profile_.start_ns = std::min(profile_.start_ns, time());
  profile_.end_ns = std::max(profile_.end_ns, time());
  event.weight += amount.weight;

  const std::optional<uint32_t> thread = thread_of(sample);
  if (!thread) return;
  if (unwinder_.complete(sample, recording_.events()[next_->event].attr)) callers = callers_of(sample);
  const std::optional<StackId> stack = stack_of(sample, callers);
  if (!stack) return;
  if (totals_only_shown) counted.total += amount;
  if (event.is_selected) builder_.count({event.in_profile, *thread, *stack, amount}, time());
  if (event.objects) builder_.count({*event.objects, *thread, *stack, objects}, time());
  if (options_.visit) visit(sample);
}

void RecordingReader::visit(const perfdata::Sample& sample) {
  addresses_.clear();
  symbols::for_each_address(sample, [&](symbols::CodeAddress address) { addresses_.push_back(address); });
  options_.visit({next_->event, events_[next_->event].in_profile, time(), sample, addresses_, callers_number_,
                  repeats_leaf_, recording_, profile_.host_among_several(source_.machine.host), resolver_});
}

Source RecordingReader::finish() {
  builder_.flush();
  profile_.lost_samples += std::max(lost_in_rings_, lost_by_final_count_);
  if (stream_.cut()) profile_.add_note(perfdata::cut_notice(recording_));
  if (!summary_) find_summary_beside_dumps();
  if (summary_) {
    for (const std::string& note : summary_->notes) profile_.add_note(note);
    if (summary_->kernel_refused) add_unsampled_system_time(*summary_);
  }
  if (std::string advice = unwinder_.advice(); !advice.empty()) profile_.add_note(std::move(advice));
  for (std::string& note : resolver_.notes()) profile_.add_note(std::move(note));
  return std::move(source_);
}

// perf inject writes a recording with no folder of its own, but with images beside the first one's dumps.
void RecordingReader::find_summary_beside_dumps() {
  for (const symbols::JitDump* dump : resolver_.processes().dumps()) {
    const std::string folder = dump->path().substr(0, dump->path().rfind('/'));
    if (!summary_) summary_ = jitdump::read_summary_of(folder, recording_.events().front().ids);
  }
}

void RecordingReader::add_unsampled_system_time(const jitdump::Summary& summary) {
  if (summary.user_ns == 0) return;
  const double per_user_time =
      static_cast<double>(summary.system_ns - std::min(summary.system_ns, summary.sampled_system_ns)) /
      static_cast<double>(summary.user_ns);
  const symbols::FrameId frame = profile_.frames.intern(
      {.name = kUnsampledKernel, .library = symbols::kKernelLibrary, .kind = symbols::FrameKind::kKernel});
  for (uint32_t event = 0; event < events_.size(); ++event) {
    const uint64_t all = events_[event].weight;
    const uint64_t in_user_code = all - std::min(all, event == 0 ? summary.sampled_system_ns : 0);
    const double weight = static_cast<double>(in_user_code) * per_user_time;
    if (weight < 1 || weight > 1e18 || !follows_cpu_time(recording_.events()[event].attr)) continue;
    builder_.add(events_[event].in_profile, all_threads(source_.machine.host), {&frame, 1}, 0,
                 {.weight = static_cast<uint64_t>(weight)});
  }
}

}  // namespace jitprof::profile
