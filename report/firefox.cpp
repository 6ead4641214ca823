#include "report/firefox.h"

#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "report/quality_text.h"
#include "report/sort_keys.h"
#include "report/string_table.h"

namespace jitprof::report {
namespace {

using Json = nlohmann::json;
using Samples = std::vector<profile::TimedSample>;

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

/// Rows of stacks have the profile's own numbers.
class SharedTables {
 public:
  explicit SharedTables(const profile::Profile& profile) : labels_(profile.frames) {
    // The profile also has the frames of samples that a filter left out.
    std::vector<std::optional<size_t>> frame_rows(profile.frames.size());
    for (const profile::Stack& stack : profile.stacks) {
      std::optional<size_t>& row = frame_rows[stack.frame];
      if (!row) row = add_frame(profile.frames[stack.frame]);
      stacks_.add({*row, stack.caller == profile::kNoStack ? Json() : Json(stack.caller)});
    }
  }

  void move_to(Json& root) {
    root["libs"] = std::move(libraries_);
    Json& shared = root["shared"];
    shared["stackTable"] = stacks_.take();
    shared["frameTable"] = frames_.take();
    shared["funcTable"] = functions_.take();
    shared["resourceTable"] = resources_.take();
    shared["sources"] = sources_.take();
    shared["nativeSymbols"] = Table({"libIndex", "address", "name", "functionSize"}).take();
    shared["stringArray"] = strings_.strings();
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

  FrameLabels labels_;
  StringTable strings_;
  Table stacks_{"frame", "prefix"};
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

/// The samples of each thread in time order, busiest thread first. A thread that was renamed stays one.
std::vector<Samples> samples_by_thread(const profile::Profile& profile, std::span<const profile::TimedSample> samples,
                                       uint32_t event) {
  std::vector<Samples> threads;
  boost::unordered_flat_map<std::tuple<uint32_t, uint32_t, uint32_t>, size_t> numbers;
  for (const profile::TimedSample& sample : samples) {
    const profile::Tally& tally = profile.tallies[sample.tally];
    if (tally.event != event) continue;
    const profile::Thread& thread = profile.threads[tally.thread];
    const auto [entry, is_new] = numbers.try_emplace({thread.host, thread.pid, thread.tid}, threads.size());
    (is_new ? threads.emplace_back() : threads[entry->second]).push_back(sample);
  }
  for (Samples& thread : threads) std::ranges::sort(thread, {}, &profile::TimedSample::time);
  std::ranges::sort(threads, std::greater(), &Samples::size);
  return threads;
}

Json thread_of(const profile::Profile& profile, const Samples& samples, uint64_t start, bool counts_weight) {
  const profile::Tally& last = profile.tallies[samples.back().tally];
  const profile::Thread& thread = profile.threads[last.thread];
  Table table{"stack", "time", "weight", "threadCPUDelta"};
  for (const profile::TimedSample& sample : samples) {
    table.add({profile.tallies[sample.tally].stack, in_ms(sample.time - start), counts_weight ? sample.weight : 1,
               sample.weight});
  }
  const std::string host = printable(host_prefix(profile, thread));
  Json json = {{"name", printable(label_of(thread))},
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
  json["samples"] = table.take();
  json["samples"]["weightType"] = "samples";
  return json;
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
          {"interval", event.is_in_nanoseconds && mean_weight > 0 ? in_ms(mean_weight) : 1},
          {"sampleUnits",
           {{"time", "ms"},
            {"eventDelay", "ms"},
            // The second unit is scaled to its highest rate, so it serves for any count.
            {"threadCPUDelta", event.is_in_nanoseconds ? "ns" : "variable CPU cycles"}}},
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

std::string firefox_profile(const profile::Profile& profile, std::span<const profile::TimedSample> samples,
                            uint32_t event, bool counts_weight) {
  const uint64_t start = samples.empty() ? 0 : std::ranges::min(samples, {}, &profile::TimedSample::time).time;
  Json root = {{"meta", meta_of(profile, profile.events[event])}, {"threads", Json::array()}};
  for (const Samples& thread : samples_by_thread(profile, samples, event)) {
    root["threads"].push_back(thread_of(profile, thread, start, counts_weight));
  }
  SharedTables(profile).move_to(root);
  return root.dump();
}

}  // namespace jitprof::report
