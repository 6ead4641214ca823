#include "report/firefox.h"

#include <nlohmann/json.hpp>

#include <charconv>

#include "base/clock.h"
#include "report/quality_text.h"
#include "report/sort_keys.h"
#include "report/string_table.h"

namespace jitprof::report {
namespace {

using Json = nlohmann::json;
using Samples = std::deque<profile::TimedSample>;

/// The first in which threads share their stacks. The profiler upgrades older versions as it loads them.
constexpr int kProcessedVersion = 60;
constexpr int kGeckoVersion = 33;
constexpr int kLibraryResource = 1;

/// By FrameKind. The profiler needs one that is grey.
constexpr std::array kColours = {"red",     "yellow", "green",  "green", "purple",
                                 "magenta", "blue",   "orange", "grey",  "grey"};

double in_ms(uint64_t ns) { return static_cast<double>(ns) / kNsPerMs; }

/// The format's tables have an array for each column.
class Table {
 public:
  explicit Table(std::initializer_list<const char*> names) : names_(names), columns_(names.size()) {}

  /// Returns the row's number.
  size_t add(std::initializer_list<Json> row) {
    auto column = columns_.begin();
    for (const Json& cell : row) (column++)->push_back(cell);
    return length_++;
  }

  Json take() {
    Json table = {{"length", length_}};
    for (size_t column = 0; column < names_.size(); ++column) table[names_[column]] = std::move(columns_[column]);
    return table;
  }

 private:
  std::vector<const char*> names_;
  std::vector<Json::array_t> columns_;
  size_t length_ = 0;
};

/// Writes an object without its closing brace, so that more members can follow.
void write_open(const Json& object, StreamWriter& out) {
  out.bytes() += object.dump();
  out.bytes().pop_back();
}

/// Writes a column as one more member, for the tables that are too long to be held as Json. Nullopt is null.
void write_column(std::string_view name, const auto& rows, const auto& cell_of, StreamWriter& out) {
  std::string& text = out.bytes().append(",\"").append(name).append("\":[");
  std::array<char, 32> digits;
  bool is_first = true;
  for (const auto& row : rows) {
    if (!std::exchange(is_first, false)) text += ',';
    if (const std::optional cell = cell_of(row)) {
      text.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), *cell).ptr);
    } else {
      text += "null";
    }
    out.write_if_full();
  }
  text += ']';
}

/// Rows of stacks have the profile's own numbers.
class SharedTables {
 public:
  explicit SharedTables(const profile::Profile& profile)
      : profile_(profile), labels_(profile.frames), frame_rows_(profile.frames.size()) {
    // The profile also has the frames of samples that a filter left out.
    for (const profile::Stack& stack : profile.stacks) {
      std::optional<uint32_t>& row = frame_rows_[stack.frame];
      if (!row) row = add_frame(profile.frames[stack.frame]);
    }
  }

  /// As members of the root.
  void write(StreamWriter& out) {
    out.bytes() += ",\"libs\":" + Json(libraries_).dump() + ",\"shared\":";
    Json shared;
    shared["frameTable"] = frames_.take();
    shared["funcTable"] = functions_.take();
    shared["resourceTable"] = resources_.take();
    shared["sources"] = sources_.take();
    shared["nativeSymbols"] = Table({"libIndex", "address", "name", "functionSize"}).take();
    shared["stringArray"] = strings_.strings();
    write_open(shared, out);
    out.bytes() += ",\"stackTable\":";
    write_open({{"length", profile_.stacks.size()}}, out);
    using profile::Stack;
    write_column("frame", profile_.stacks, [&](const Stack& stack) { return frame_rows_[stack.frame]; }, out);
    const auto prefix_of = [](const Stack& stack) {
      return stack.caller == profile::kNoStack ? std::nullopt : std::optional(stack.caller);
    };
    write_column("prefix", profile_.stacks, prefix_of, out);
    out.bytes() += "}}";
  }

 private:
  int64_t resource_row(std::string_view library) {
    if (library.empty()) return -1;
    const auto [entry, is_new] = resource_rows_.try_emplace(library.data());
    if (is_new) {
      entry->second =
          resources_.add({libraries_.size(), strings_.number_of(base_name(library)), nullptr, kLibraryResource});
      const std::string path = printable(library);
      libraries_.push_back({{"name", base_name(path)},
                            {"path", path},
                            {"debugName", base_name(path)},
                            {"debugPath", path},
                            {"breakpadId", ""},
                            {"codeId", nullptr},
                            {"arch", ""}});
    }
    return static_cast<int64_t>(entry->second);
  }

  Json source_row(std::string_view file) {
    if (file.empty()) return nullptr;
    const auto [entry, is_new] = source_rows_.try_emplace(file.data());
    if (is_new) entry->second = sources_.add({strings_.number_of(file), nullptr});
    return entry->second;
  }

  size_t function_row(const symbols::Frame& frame) {
    const auto [entry, is_new] =
        function_rows_.try_emplace({frame.name.data(), frame.signature.data(), frame.library.data()});
    if (is_new) {
      // The profiler's filter for script code then leaves the Java methods.
      const bool is_method = is_jit(frame.kind) && frame.kind != symbols::FrameKind::kStub;
      entry->second = functions_.add({strings_.number_of(labels_.label_of(frame, SortKey::kMethod)), is_method, false,
                                      resource_row(frame.library), source_row(frame.file), nullptr, nullptr});
    }
    return entry->second;
  }

  size_t add_frame(const symbols::Frame& frame) {
    return frames_.add({function_row(frame), static_cast<int>(frame.kind), frame.is_inlined() ? 1 : 0,
                        frame.line == 0 ? Json() : Json(frame.line), nullptr, -1, 0, nullptr, nullptr});
  }

  const profile::Profile& profile_;
  FrameLabels labels_;
  std::vector<std::optional<uint32_t>> frame_rows_;
  StringTable strings_;
  Table frames_{"func",    "category",    "subcategory",  "line",         "column",
                "address", "inlineDepth", "nativeSymbol", "innerWindowID"};
  Table functions_{"name", "isJS", "relevantForJS", "resource", "source", "lineNumber", "columnNumber"};
  Table resources_{"lib", "name", "host", "type"};
  Table sources_{"filename", "uuid"};
  Json::array_t libraries_;
  // The profile's texts are told apart by address.
  boost::unordered_flat_map<const void*, size_t> resource_rows_;
  boost::unordered_flat_map<const void*, size_t> source_rows_;
  boost::unordered_flat_map<std::tuple<const void*, const void*, const void*>, size_t> function_rows_;
};

/// The numbers of each thread's samples, busiest thread first. A thread that was renamed stays one.
std::vector<std::vector<uint32_t>> samples_by_thread(const profile::Profile& profile, const Samples& samples,
                                                     uint32_t event) {
  boost::unordered_flat_map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> numbers;
  std::vector<uint32_t> thread_of_tally;
  for (const profile::Tally& tally : profile.tallies) {
    const profile::Thread& thread = profile.threads[tally.thread];
    const uint32_t number = numbers.try_emplace({thread.host, thread.pid, thread.tid}, numbers.size()).first->second;
    thread_of_tally.push_back(tally.event == event ? number : UINT32_MAX);
  }
  std::vector<std::vector<uint32_t>> threads(numbers.size());
  for (uint32_t sample = 0; sample < samples.size(); ++sample) {
    const uint32_t thread = thread_of_tally[samples[sample].tally];
    if (thread != UINT32_MAX) threads[thread].push_back(sample);
  }
  std::erase_if(threads, [](const auto& thread) { return thread.empty(); });
  std::ranges::stable_sort(threads, std::greater(), [](const auto& thread) { return thread.size(); });
  return threads;
}

/// `samples` are in time order.
void write_thread(const profile::Profile& profile, const std::vector<profile::TimedSample>& samples, bool counts_weight,
                  StreamWriter& out) {
  const profile::Event& event = profile.events[profile.tallies[samples.back().tally].event];
  const bool is_wait = event.own && event.unit == profile::Unit::kNanoseconds;
  const char* weight_type = is_wait ? "tracing-ms" : event.unit == profile::Unit::kBytes ? "bytes" : "samples";
  const profile::Thread& thread = profile.threads[profile.tallies[samples.back().tally].thread];
  const std::string host = printable(host_prefix(profile, thread));
  const Json json = {{"name", printable(label_of(thread))},
                     {"processName", printable(thread.process_name)},
                     {"pid", host + std::to_string(thread.pid)},
                     {"tid", host.empty() ? Json(thread.tid) : Json(host + std::to_string(thread.tid))},
                     {"isMainThread", thread.tid == thread.pid},
                     {"processType", "default"},
                     {"processStartupTime", 0},
                     {"processShutdownTime", nullptr},
                     {"registerTime", 0},
                     {"unregisterTime", nullptr},
                     {"pausedRanges", Json::array()},
                     {"markers", Table({"data", "name", "startTime", "endTime", "phase", "category"}).take()}};
  write_open(json, out);
  out.bytes() += ",\"samples\":";
  write_open({{"length", samples.size()}, {"weightType", weight_type}}, out);
  using Sample = const profile::TimedSample&;
  write_column("stack", samples, [&](Sample sample) { return profile.tallies[sample.tally].stack; }, out);
  write_column("time", samples, [&](Sample sample) { return in_ms(sample.time - profile.start_ns); }, out);
  if (is_wait) {
    write_column("weight", samples, [](Sample sample) { return in_ms(sample.weight); }, out);
  } else {
    write_column("weight", samples, [&](Sample sample) { return counts_weight ? sample.weight : 1; }, out);
  }
  if (!event.own) write_column("threadCPUDelta", samples, [](Sample sample) { return sample.weight; }, out);
  out.bytes() += "}}";
}

Json meta_of(const profile::Profile& profile, const profile::Event& event) {
  Json categories;
  for (size_t kind = 0; kind < kColours.size(); ++kind) {
    categories.push_back({{"name", name_of(static_cast<symbols::FrameKind>(kind))},
                          {"color", kColours[kind]},
                          {"subcategories", Json::array({"own code", "inlined"})}});
  }
  const std::string quality = quality_text(profile, "");
  const Json notes = {{"label", "Notes"}, {"format", "list"}, {"value", split(quality, "\n")}};
  const uint64_t mean_weight = event.total.weight / std::max<uint64_t>(event.total.samples, 1);
  return {{"version", kGeckoVersion},
          {"preprocessedProfileVersion", kProcessedVersion},
          {"product", printable(event.name)},
          {"importedFrom", "jitprof"},
          {"interval", event.unit == profile::Unit::kNanoseconds && mean_weight > 0 ? in_ms(mean_weight) : 1},
          {"sampleUnits",
           {{"time", "ms"},
            {"eventDelay", "ms"},
            // The second unit is scaled to its highest rate, so it serves for any count.
            {"threadCPUDelta", event.unit == profile::Unit::kNanoseconds ? "ns" : "variable CPU cycles"}}},
          {"startTime", 0},
          {"processType", 0},
          {"stackwalk", 1},
          {"symbolicated", true},
          {"symbolicationNotSupported", true},
          {"sourceCodeIsNotOnSearchfox", true},
          {"categories", categories},
          {"markerSchema", Json::array()},
          {"extra", Json::array({{{"label", "Completeness"}, {"entries", Json::array({notes})}}})}};
}

}  // namespace

void write_firefox(const profile::Profile& profile, const Samples& samples, uint32_t event, bool counts_weight,
                   StreamWriter& out) {
  write_open({{"meta", meta_of(profile, profile.events[event])}}, out);
  SharedTables(profile).write(out);
  out.bytes() += ",\"threads\":[";
  std::vector<profile::TimedSample> own;
  for (const std::vector<uint32_t>& numbers : samples_by_thread(profile, samples, event)) {
    if (!own.empty()) out.bytes() += ',';
    own.clear();
    for (const uint32_t number : numbers) own.push_back(samples[number]);
    if (!std::ranges::is_sorted(own, {}, &profile::TimedSample::time))
      std::ranges::sort(own, {}, &profile::TimedSample::time);
    write_thread(profile, own, counts_weight, out);
  }
  out.bytes() += "]}";
  out.finish();
}

}  // namespace jitprof::report
