#include "report/pprof.h"

#include <protozero/pbf_writer.hpp>

#include <array>

#include "report/quality_text.h"
#include "report/sort_keys.h"
#include "report/stream_writer.h"
#include "report/string_table.h"

namespace jitprof::report {
namespace {

using protozero::pbf_writer;

// The field numbers of profile.proto.
enum ProfileField { kSampleType = 1, kSample, kMapping, kLocation, kFunction, kStringTable };
enum LaterProfileField { kTimeNanos = 9, kDurationNanos, kPeriodType, kPeriod, kComment };
enum ValueTypeField { kType = 1, kUnit };
enum SampleField { kLocationIds = 1, kValues, kLabel };
enum LabelField { kKey = 1, kText, kNumber };
enum CommonField { kId = 1 };
enum MappingField { kPath = 5, kHasFunctions = 7, kHasFileNames, kHasLineNumbers, kHasInlineFrames };
enum LocationField { kMappingId = 2, kLine = 4 };
enum LineField { kFunctionId = 1, kLineNumber };
enum FunctionField { kName = 2, kSystemName, kFileName };

// Viewers know the names that Go's runtime gives.
std::string_view objects_type_of(const profile::Event& event) {
  return event.own == perfdata::OwnEvent::kLive ? "inuse_objects" : "alloc_objects";
}

std::pair<std::string_view, std::string_view> value_type_of(const profile::Event& event) {
  if (event.unit == profile::Unit::kBytes) {
    return {event.own == perfdata::OwnEvent::kLive ? "inuse_space" : "alloc_space", "bytes"};
  }
  if (event.unit == profile::Unit::kCount) return {event.own ? objects_type_of(event) : event.name, "count"};
  if (event.own == perfdata::OwnEvent::kLock) return {"delay", "nanoseconds"};
  return {event.own ? std::string_view(event.name) : "cpu", "nanoseconds"};
}

class PprofWriter {
 public:
  PprofWriter(const profile::Profile& profile, OutputFile& out)
      : profile_(profile),
        stream_(out, true),
        function_of_frame_(profile.frames.size()),
        places_(profile.stacks.size()),
        labels_(profile.threads.size()) {}

  void write(uint32_t event_number) {
    const profile::Event& event = profile_.events[event_number];
    const auto [type, unit] = value_type_of(event);
    const bool has_objects = event.unit == profile::Unit::kBytes;
    add_value_type(kSampleType, has_objects ? objects_type_of(event) : "samples", "count");
    add_value_type(kSampleType, type, unit);
    add_value_type(kPeriodType, type, unit);

    profile::Amount sampled;
    for (const auto& [stack, number] : tallies_by_stack(event_number)) {
      const profile::Tally& tally = profile_.tallies[number];
      add_sample(tally, has_objects ? profile_.tallies[number + 1].amount.weight : tally.amount.samples);
      stream_.write_if_full();
      if (tally.amount.samples > 0) sampled += tally.amount;
    }
    out_.add_uint64(kPeriod, sampled.weight / std::max<uint64_t>(sampled.samples, 1));
    if (profile_.start_ns <= profile_.end_ns) {
      if (profile_.wall_offset_ns) out_.add_uint64(kTimeNanos, profile_.start_ns + *profile_.wall_offset_ns);
      out_.add_uint64(kDurationNanos, profile_.end_ns - profile_.start_ns);
    }
    const std::string quality = quality_text(profile_, "");
    for (const std::string_view line : split(quality, "\n")) out_.add_uint64(kComment, strings_.number_of(line));
    for (const std::string& text : strings_.strings()) out_.add_string(kStringTable, text);
    stream_.finish();
  }

 private:
  /// A location is a function with all that is inlined into it at one address.
  struct Place {
    uint32_t location = 0;  ///< 0 until needed
    profile::StackId caller = profile::kNoStack;
  };

  /// The threads of a pool share their stacks, which are then walked once and compress far better.
  std::vector<std::pair<profile::StackId, uint32_t>> tallies_by_stack(uint32_t event) const {
    std::vector<std::pair<profile::StackId, uint32_t>> tallies;
    for (uint32_t number = 0; number < profile_.tallies.size(); ++number) {
      if (profile_.tallies[number].event == event) tallies.emplace_back(profile_.tallies[number].stack, number);
    }
    std::ranges::sort(tallies);
    return tallies;
  }

  void add_value_type(int field, std::string_view type, std::string_view unit) {
    pbf_writer value_type(out_, field);
    value_type.add_uint64(kType, strings_.number_of(type));
    value_type.add_uint64(kUnit, strings_.number_of(unit));
  }

  uint32_t mapping_id(std::string_view library) {
    const auto [entry, is_new] = mappings_.try_emplace(library.data(), mappings_.size() + 1);
    if (is_new) {
      pbf_writer mapping(out_, kMapping);
      mapping.add_uint64(kId, entry->second);
      mapping.add_uint64(kPath, strings_.number_of(library));
      // These keep pprof from looking for names of its own.
      for (const int flag : {kHasFunctions, kHasFileNames, kHasLineNumbers, kHasInlineFrames}) {
        mapping.add_bool(flag, true);
      }
    }
    return entry->second;
  }

  void add_function(symbols::FrameId id) {
    if (function_of_frame_[id] != 0) return;
    const symbols::Frame& frame = profile_.frames[id];
    const auto [entry, is_new] =
        functions_.try_emplace({frame.name.data(), frame.signature.data(), frame.file.data()}, functions_.size() + 1);
    function_of_frame_[id] = entry->second;
    if (!is_new) return;
    pbf_writer function(out_, kFunction);
    function.add_uint64(kId, entry->second);
    function.add_uint64(kName, strings_.number_of(frame.name));
    function.add_uint64(kSystemName, strings_.number_of(std::string(frame.name).append(frame.signature)));
    function.add_uint64(kFileName, strings_.number_of(frame.file));
  }

  /// `frames` has the innermost first.
  uint32_t location_id(const std::vector<symbols::FrameId>& frames) {
    const auto [entry, is_new] = locations_.try_emplace(frames, locations_.size() + 1);
    if (!is_new) return entry->second;
    for (const symbols::FrameId frame : frames) add_function(frame);
    const std::string_view library = profile_.frames[frames.back()].library;
    const uint32_t mapping = library.empty() ? 0 : mapping_id(library);
    pbf_writer location(out_, kLocation);
    location.add_uint64(kId, entry->second);
    location.add_uint64(kMappingId, mapping);
    for (const symbols::FrameId frame : frames) {
      pbf_writer line(location, kLine);
      line.add_uint64(kFunctionId, function_of_frame_[frame]);
      line.add_uint64(kLineNumber, profile_.frames[frame].line);
    }
    return entry->second;
  }

  const Place& place_of(profile::StackId stack) {
    Place& place = places_[stack];
    if (place.location != 0) return place;
    frames_.clear();
    do {
      frames_.push_back(profile_.stacks[stack].frame);
      stack = profile_.stacks[stack].caller;
    } while (stack != profile::kNoStack && profile_.frames[frames_.back()].is_inlined());
    return place = {location_id(frames_), stack};
  }

  const std::vector<std::string>& labels_of(uint32_t thread_number) {
    std::vector<std::string>& labels = labels_[thread_number];
    if (!labels.empty()) return labels;
    const auto add_label = [&](std::string_view key, LabelField field, int64_t value) {
      pbf_writer label(labels.emplace_back());
      label.add_uint64(kKey, strings_.number_of(key));
      label.add_int64(field, value);
    };
    const profile::Thread& thread = profile_.threads[thread_number];
    add_label("thread", kText, strings_.number_of(label_of(thread)));
    if (const std::string_view host = profile_.host_among_several(thread.host); !host.empty()) {
      add_label("host", kText, strings_.number_of(host));
    }
    add_label("pid", kNumber, static_cast<int32_t>(thread.pid));
    add_label("tid", kNumber, static_cast<int32_t>(thread.tid));
    return labels;
  }

  void add_sample(const profile::Tally& tally, uint64_t count) {
    if (std::exchange(walked_stack_, tally.stack) != tally.stack) {
      location_ids_.clear();
      for (profile::StackId stack = tally.stack; stack != profile::kNoStack; stack = places_[stack].caller) {
        location_ids_.push_back(place_of(stack).location);
      }
    }
    pbf_writer sample(out_, kSample);
    sample.add_packed_uint32(kLocationIds, location_ids_.begin(), location_ids_.end());
    const std::array values = {count, tally.amount.weight};
    sample.add_packed_uint64(kValues, values.begin(), values.end());
    for (const std::string& label : labels_of(tally.thread)) sample.add_message(kLabel, label);
  }

  const profile::Profile& profile_;
  StreamWriter stream_;
  pbf_writer out_{stream_.bytes()};
  StringTable strings_;
  // The profile's texts are told apart by address.
  boost::unordered_flat_map<const void*, uint32_t> mappings_;
  boost::unordered_flat_map<std::tuple<const void*, const void*, const void*>, uint32_t> functions_;
  boost::unordered_flat_map<std::vector<symbols::FrameId>, uint32_t> locations_;
  std::vector<uint32_t> function_of_frame_;
  std::vector<Place> places_;                     ///< by stack
  std::vector<std::vector<std::string>> labels_;  ///< by thread, encoded
  std::vector<symbols::FrameId> frames_;
  profile::StackId walked_stack_ = profile::kNoStack;
  std::vector<uint32_t> location_ids_;  ///< of that stack
};

}  // namespace

void write_pprof(const profile::Profile& profile, uint32_t event, OutputFile& out) {
  PprofWriter(profile, out).write(event);
}

}  // namespace jitprof::report
