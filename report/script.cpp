#include "report/script.h"

#include <fmt/core.h>
#include <unistd.h>

#include <ranges>

#include "base/clock.h"
#include "base/text.h"
#include "report/script_places.h"
#include "report/sort_keys.h"
#include "report/trace_fields.h"

namespace jitprof::report {
namespace {

using namespace field;

constexpr size_t kWriteSize = 1 << 18;
constexpr size_t kMaxCachedPlaces = 1 << 19;

struct EventLayout {
  Fields fields = 0;
  bool shows_stack = false;
  bool is_page_fault = false;
  std::string label;
};

bool counts_page_faults(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_SOFTWARE &&
         (attr.config == PERF_COUNT_SW_PAGE_FAULTS || attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
          attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

bool is_dummy(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY;
}

/// Counts bytes, as printf does; fmt would count characters.
std::string padded(std::string text, size_t width) { return text.insert(0, width - std::min(width, text.size()), ' '); }

std::vector<EventLayout> layouts_of(const std::vector<perfdata::Event>& events, const profile::Filter& filter,
                                    const ScriptOptions& options) {
  size_t width = 0;
  for (const perfdata::Event& event : events) width = std::max(width, event.name.size());
  std::vector<EventLayout> layouts;
  for (const perfdata::Event& event : events) {
    EventLayout& layout = layouts.emplace_back();
    if (is_dummy(event.attr) || !filter.selects_event(event.name)) continue;
    const bool has_stack = options.shows_stacks && (event.attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
    layout.fields = options.fields.fields_of(event, has_stack);
    layout.shows_stack = has_stack && (layout.fields & kIp) != 0;
    layout.is_page_fault = counts_page_faults(event.attr);
    layout.label = padded(printable(event.name), width) + ": ";
  }
  return layouts;
}

class Printer {
 public:
  Printer(perfdata::Recordings recordings, const profile::Filter& filter, const ScriptOptions& options, OutputFile& out)
      : options_(options), recordings_(recordings), out_(out) {
    for (const perfdata::Recording& recording : recordings) {
      layouts_.push_back(layouts_of(recording.events(), filter, options));
    }
  }

  bool any_event_has(Fields fields) const {
    return std::ranges::any_of(std::views::join(layouts_),
                               [&](const EventLayout& layout) { return (layout.fields & fields) != 0; });
  }

  void print(const profile::RecordedSample& recorded) {
    const EventLayout& layout = layouts_[&recorded.recording - recordings_.data()][recorded.event];
    if (layout.fields == 0) return;
    const auto has = [&](Fields fields) { return (layout.fields & fields) != 0; };
    PlaceWriter places(recorded, layout.fields, text_);
    print_heading(recorded, layout);
    if (has(kTrace)) print_trace_fields(recorded);
    if (has(kAddr)) {
      append("{:16x}", recorded.sample.address);
      if (layout.is_page_fault) places.fault_target();
    }
    if (layout.shows_stack) {
      text_ += '\n';
      print_places(recorded, layout, recorded.addresses);
    } else if (has(kIp)) {
      print_places(recorded, layout, recorded.addresses.first(1));
    }
    if (has(kBrStack | kBrStackSym | kBrStackOff)) places.branches();
    if (has(kInsn | kInsnLen)) places.instruction(recorded.addresses.front(), recorded.recording.features().arch);
    text_ += '\n';
    if (text_.size() >= kWriteSize) flush();
  }

  uint64_t unformatted_samples() const { return unformatted_samples_; }

  void flush() {
    out_.write(text_);
    text_.clear();
  }

 private:
  struct Place {
    uint64_t meaning = 0;
    uint32_t style = UINT32_MAX;
    std::string text;
  };

  template <typename... Values>
  void append(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
  }

  void print_trace_fields(const profile::RecordedSample& recorded) {
    TraceFields& fields = trace_fields_.try_emplace(&recorded.recording, recorded.recording).first->second;
    if (!fields.append(recorded, text_)) ++unformatted_samples_;
  }

  void print_thread_name(const profile::RecordedSample& recorded, const EventLayout& layout) {
    const uint32_t tid = recorded.sample.tid;
    std::string name =
        printable(label_of({.tid = tid, .name = std::string(recorded.resolver.processes().thread_name(tid))}));
    if (!recorded.host.empty()) name.insert(0, printable(recorded.host) + "/");
    // Scripts would take the line for a frame or a comment.
    if (layout.shows_stack && (name[0] == ' ' || name[0] == '#'))
      name.replace(0, 1, name[0] == ' ' ? "\\x20" : "\\x23");
    text_.append(padded(std::move(name), layout.shows_stack ? 0 : 16)).push_back(' ');
  }

  void print_heading(const profile::RecordedSample& recorded, const EventLayout& layout) {
    const perfdata::Sample& sample = recorded.sample;
    const auto has = [&](Fields fields) { return (layout.fields & fields) == fields; };
    const auto pid = static_cast<int32_t>(sample.pid);
    const auto tid = static_cast<int32_t>(sample.tid);
    if (has(kComm)) print_thread_name(recorded, layout);
    if (has(kPid | kTid)) {
      append("{:7}/{:<7} ", pid, tid);
    } else if (has(kPid) || has(kTid)) {
      append("{:7} ", has(kPid) ? pid : tid);
    }
    if (has(kCpu)) append("[{:03}] ", static_cast<int32_t>(sample.cpu));
    if (has(kTime)) {
      const bool in_ns = options_.shows_nanoseconds;
      append("{:5}.{:0{}}: ", recorded.profile_time / kNsPerSecond,
             recorded.profile_time % kNsPerSecond / (in_ns ? 1 : 1000), in_ns ? 9 : 6);
    }
    if (has(kPeriod)) append("{:10} ", sample.period);
    if (has(kEvent)) text_ += layout.label;
  }

  Place& place_for(uint64_t meaning) {
    const size_t slot = meaning % kMaxCachedPlaces;
    if (slot >= places_.size()) places_.resize(slot + 1);
    return places_[slot];
  }

  /// A loop for each step lets the waits for memory overlap.
  void print_places(const profile::RecordedSample& recorded, const EventLayout& layout,
                    std::span<const symbols::CodeAddress> addresses) {
    const auto meanings = recorded.resolver.meanings_at(recorded.sample.pid, recorded.sample.time, addresses);
    for (const uint64_t meaning : meanings) __builtin_prefetch(&place_for(meaning).text);
    for (const uint64_t meaning : meanings) {
      const std::string& text = place_for(meaning).text;
      __builtin_prefetch(text.data());
      __builtin_prefetch(text.data() + text.size());
    }
    for (size_t i = 0; i < addresses.size(); ++i) print_place(recorded, layout, addresses[i], meanings[i]);
  }

  /// Nearly all of the output is these texts, and most of them repeat.
  void print_place(const profile::RecordedSample& recorded, const EventLayout& layout, symbols::CodeAddress address,
                   uint64_t meaning) {
    const uint32_t style = layout.fields << 2 | (layout.shows_stack ? 2 : 0) | (address.is_call ? 1 : 0);
    Place& place = place_for(meaning);
    if (place.meaning == meaning && place.style == style) {
      text_ += place.text;
      return;
    }
    const size_t start = text_.size();
    PlaceWriter writer(recorded, layout.fields, text_);
    if (layout.shows_stack) {
      writer.stack_lines(address, options_.shows_inlined);
    } else {
      writer.lone_address(address);
    }
    place = {meaning, style, text_.substr(start)};
  }

  const ScriptOptions& options_;
  perfdata::Recordings recordings_;
  std::vector<std::vector<EventLayout>> layouts_;  ///< by recording and event
  OutputFile& out_;
  std::string text_;
  std::vector<Place> places_;
  std::map<const perfdata::Recording*, TraceFields> trace_fields_;
  uint64_t unformatted_samples_ = 0;
};

}  // namespace

const profile::Profile& print_script(perfdata::Recordings recordings, const profile::Filter& filter,
                                     const ScriptOptions& options, OutputFile& out) {
  Printer printer(recordings, filter, options, out);
  profile::LoadOptions load{.filter = filter, .keeps_threads = false, .interleaves = true};
  if (printer.any_event_has(kSrcLine)) load.lines = symbols::Lines::kAll;
  load.visit = [&](const profile::RecordedSample& recorded) { printer.print(recorded); };
  load.shows_progress = isatty(out.descriptor().get()) == 0;
  profile::Profile& profile = profile::load_until_exit(recordings, load).profile;
  printer.flush();
  if (const uint64_t count = printer.unformatted_samples(); count != 0) {
    profile.notes.push_back(
        fmt::format("{} samples show no fields, since the recording lacks their tracepoint's format.", count));
  }
  return profile;
}

}  // namespace jitprof::report
