#include "report/flame_page.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/quality_text.h"
#include "report/sort_keys.h"

namespace jitprof::report {

extern const std::string_view kEmptyFlamePage;  // made by page/embed.py

namespace {

using Json = nlohmann::json;

/// Writes numbers five bits to a character, lowest first. The characters run from '?' to '~', so none is markup.
class NumberWriter {
 public:
  explicit NumberWriter(OutputFile& out) : out_(out) {}

  void add(std::initializer_list<uint64_t> numbers) {
    for (uint64_t number : numbers) {
      for (; number >= kMore; number /= kMore) text_ += static_cast<char>('?' + kMore + number % kMore);
      text_ += static_cast<char>('?' + number);
    }
    if (text_.size() >= kWriteSize) flush();
  }

  void flush() {
    out_.write(text_);
    text_.clear();
  }

 private:
  static constexpr uint64_t kMore = 32;
  static constexpr size_t kWriteSize = 1 << 16;

  OutputFile& out_;
  std::string text_;
};

/// The weight of the event's average sample. At a fixed period, it spares writing any other.
uint64_t period_of(const profile::Profile& profile, uint32_t event) {
  profile::Amount total = profile.events[event].total;
  for (const profile::Tally& tally : profile.tallies) {
    if (tally.event == event && tally.amount.samples == 0) total.weight -= tally.amount.weight;
  }
  return total.weight / std::max<uint64_t>(total.samples, 1);
}

/// Returns the methods, which join the frames that differ only in tier, line or marks.
Json write_frames(const symbols::FrameTable& frames, NumberWriter& numbers) {
  const FrameLabels labels(frames);
  boost::unordered_flat_map<std::tuple<const void*, const void*, const void*>, uint32_t> methods;
  std::vector<const symbols::Frame*> examples;
  numbers.add({frames.size()});
  for (symbols::FrameId id = 0; id < frames.size(); ++id) {
    const symbols::Frame& frame = frames[id];
    const auto [entry, is_new] =
        methods.try_emplace({frame.name.data(), frame.signature.data(), frame.library.data()}, examples.size());
    if (is_new) examples.push_back(&frame);
    if (!frame.file.empty()) examples[entry->second] = &frame;
    numbers.add({entry->second, frame.line, static_cast<uint64_t>(frame.kind), frame.marks});
  }
  Json names = Json::array();
  Json files = Json::array();
  for (const symbols::Frame* frame : examples) {
    names.push_back(printable(labels.label_of(*frame, SortKey::kMethod)));
    files.push_back(printable(base_name(symbols::is_jit(frame->kind) ? frame->file : frame->library)));
  }
  return {{"names", std::move(names)}, {"files", std::move(files)}};
}

void write_stacks(const profile::Profile& profile, NumberWriter& numbers) {
  numbers.add({profile.stacks.size()});
  for (profile::StackId id = 0; id < profile.stacks.size(); ++id) {
    const profile::Stack& stack = profile.stacks[id];
    // The distance to the caller is mostly 1. The page's stack 0 is the root.
    numbers.add({stack.caller == profile::kNoStack ? id + 1 : id - stack.caller, stack.frame});
  }
  numbers.add({profile.tallies.size()});
  for (const profile::Tally& tally : profile.tallies) {
    const uint64_t estimate = tally.amount.samples == 0 ? tally.amount.weight : 0;
    numbers.add({tally.event, tally.thread, tally.stack + 1, estimate});
  }
}

void write_buckets(const profile::Profile& profile, const std::vector<FlameTimeline::Bucket>& buckets,
                   const std::vector<uint64_t>& periods, NumberWriter& numbers) {
  numbers.add({buckets.size()});
  for (const FlameTimeline::Bucket& cells : buckets) numbers.add({cells.size()});
  for (const FlameTimeline::Bucket& cells : buckets) {
    uint32_t previous = 0;
    for (const FlameTimeline::Cell& cell : cells) {
      const bool is_usual = cell.weight == cell.samples * periods[profile.tallies[cell.tally].event];
      numbers.add({cell.tally - std::exchange(previous, cell.tally), cell.samples, is_usual ? 0 : cell.weight});
    }
  }
}

Json quality_json(const profile::Profile& profile, const profile::Quality& quality) {
  uint64_t incomplete = 0;
  for (const auto& [cause, samples] : quality.incomplete) incomplete += samples;
  return {{"samples", quality.samples},
          {"named", quality.named},
          {"incomplete", incomplete},
          {"lost", profile.lost_samples},
          {"text", quality_text(profile, quality, "")}};
}

Json pauses_json(const FlameTimeline& timeline, uint64_t end_ns) {
  Json timed = Json::array();
  for (const auto& [start, duration] : timeline.pauses.timed) {
    if (start >= timeline.start_ns() && start <= end_ns) timed.push_back({start - timeline.start_ns(), duration});
  }
  return {{"timed", std::move(timed)},
          {"untimedCount", timeline.pauses.untimed_count},
          {"untimedNs", timeline.pauses.untimed_ns}};
}

/// With no '<', no name can end the script element or open a comment in it.
std::string script_text(const Json& value) {
  std::string text;
  const std::string json = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  size_t start = 0;
  for (size_t end = 0; (end = json.find('<', start)) != std::string::npos; start = end + 1) {
    text.append(json, start, end - start).append("\\u003c");
  }
  return text.append(json, start);
}

/// Adds to `about` what both of the page's modes need.
void write_page(const profile::Profile& profile, const std::vector<FlameTimeline::Bucket>& buckets, Json about,
                OutputFile& out) {
  constexpr std::array kUnits = {"", "ns", "bytes"};
  about["events"] = about["threads"] = Json::array();
  std::vector<uint64_t> periods;
  for (const profile::Event& event : profile.events) {
    periods.push_back(period_of(profile, periods.size()));
    about["events"].push_back({{"name", printable(event.name)},
                               {"unit", kUnits[static_cast<size_t>(event.unit)]},
                               {"period", periods.back()}});
  }
  for (const profile::Thread& thread : profile.threads) {
    const std::string id = printable(host_prefix(profile, thread)) + std::to_string(static_cast<int32_t>(thread.tid));
    about["threads"].push_back({{"name", printable(label_of(thread))}, {"tid", id}});
  }

  out.write(kEmptyFlamePage);
  out.write(R"(<script id="numbers" type="text/plain">)");
  NumberWriter numbers(out);
  about["methods"] = write_frames(profile.frames, numbers);
  write_stacks(profile, numbers);
  write_buckets(profile, buckets, periods, numbers);
  numbers.flush();
  out.write("</script>\n<script id=\"about\" type=\"application/json\">");
  out.write(script_text(about));
  out.write("</script>\n");
}

Json comparison_json(const Comparison& comparison) {
  Json json = {{"caveat", printable(comparison.caveat)}, {"weightUnit", comparison.weight_unit}};
  for (size_t side = 0; side < kComparedSides.size(); ++side) {
    json["sides"].push_back({{"role", kComparedSides[side]}, {"source", printable(comparison.sides[side].source)}});
  }
  json["presence"] = Json::object();
  for (const MethodChange& method : method_changes(comparison)) {
    if (method.presence != Presence::kBothOrUnknown)
      json["presence"][printable(method.name)] = name_of(method.presence);
  }
  return json;
}

}  // namespace

void write_flame_page(const profile::Profile& profile, const profile::Quality& quality, FlameTimeline timeline,
                      std::string_view title, OutputFile& out) {
  timeline.spread_elapsed_time(profile);
  const Json about = {{"title", printable(title)},
                      {"bucketNs", timeline.bucket_ns()},
                      {"pauses", pauses_json(timeline, profile.end_ns)},
                      {"quality", quality_json(profile, quality)}};
  write_page(profile, timeline.take_buckets(), about, out);
}

void write_flame_page(const Comparison& comparison, OutputFile& out) {
  const profile::Profile& profile = comparison.profile;
  FlameTimeline::Bucket all_time;
  for (uint32_t tally = 0; tally < profile.tallies.size(); ++tally) {
    const auto [samples, weight] = profile.tallies[tally].amount;
    if (samples > 0) all_time.push_back({tally, static_cast<uint32_t>(samples), weight});
  }
  const auto& [before, after] = comparison.sides;
  Json about = {{"title", printable(before.source + " → " + after.source)},
                {"bucketNs", 0},
                {"quality", quality_json(profile, quality_of(profile))},
                {"comparison", comparison_json(comparison)}};
  about["quality"]["text"] = before.quality.empty() ? "" : "Before\n" + before.quality + "\nAfter\n" + after.quality;
  write_page(profile, {all_time}, std::move(about), out);
}

}  // namespace jitprof::report
