// Our decoding of other projects' recordings, against those projects' own.

#include "tests/support/corpus.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "perfdata/record_stream.h"
#include "perfdata/time_conversion.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

using perfdata::Record;

/// Parts of quipper's text for a record, with single spaces.
std::vector<std::string> parts_of_sample(const perfdata::Sample& sample) {
  std::vector<std::string> parts = {
      fmt::format("ip: {} pid: {} tid: {} sample_time_ns: {} ", sample.ip, sample.pid, sample.tid, sample.time),
      fmt::format(" period: {} ", sample.period)};
  if (sample.id != 0) parts.push_back(fmt::format(" id: {} ", sample.id));
  for (size_t i = 0; i < sample.branches.size(); i += perfdata::kWordsPerBranch) {
    parts.push_back(fmt::format("from_ip: {} to_ip: {} ", sample.branches[i], sample.branches[i + 1]));
  }
  return parts;
}

std::vector<std::string> parts_of(const perfdata::Recording& recording, const Record& record) {
  if (record.type == PERF_RECORD_SAMPLE) {
    return parts_of_sample(perfdata::decode_sample(record.bytes, recording.events()[record.event].attr).value());
  }
  std::vector<std::string> parts = {fmt::format("timestamp: {} ", record.time)};
  if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2) {
    const perfdata::Mmap map = perfdata::decode_mmap(record.bytes).value();
    parts.push_back(fmt::format("pid: {} tid: {} start: {} len: {} pgoff: {} filename: \"{}\"", map.pid, map.tid,
                                map.address, map.size, map.file_offset, map.path));
    if (map.inode != 0) parts.push_back(fmt::format(" ino: {} ", map.inode));
  } else if (record.type == PERF_RECORD_COMM) {
    const perfdata::Comm comm = perfdata::decode_comm(record.bytes).value();
    parts.push_back(fmt::format("pid: {} tid: {} comm: \"{}\"", comm.pid, comm.tid, comm.name));
  } else if (record.type == PERF_RECORD_EXIT) {
    const perfdata::Task task = perfdata::decode_task(record.bytes).value();
    parts.push_back(fmt::format("pid: {} ppid: {} tid: {} ptid: {} fork_time_ns: {} ", task.pid, task.parent_pid,
                                task.tid, task.parent_tid, task.time));
  } else if (record.type == PERF_RECORD_LOST_SAMPLES) {
    parts.push_back(fmt::format("num_lost: {} ", perfdata::decode_lost_samples(record.bytes).value().count));
  }
  return parts;
}

std::vector<std::string> quippers_records(const std::string& path) {
  const std::string text = read_file(path + ".io.out.pb_text").value();
  std::vector<std::string> records;
  for (const std::string_view word : split(text, " \n")) {
    if (word == "events") records.emplace_back();
    if (!records.empty()) records.back().append(word).push_back(' ');
  }
  return records;
}

TEST_CASE("each record agrees with quipper's decoding, in order") {
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  for (const std::string name :
       {"branch-4.14", "ctx_switch_namespaces-4.14", "group_desc-4.14", "hybrid_topology", "lost_samples-4.4"}) {
    const perfdata::Recording recording(corpus_path("quipper/perf.data." + name));
    const std::vector<std::string> expected = quippers_records(recording.path());
    auto next = expected.begin();
    perfdata::RecordStream stream(recording);
    while (const Record* record = stream.next()) {
      const perf_event_header header = perfdata::header_of(record->bytes);
      const std::string start = fmt::format("type: {} misc: {} size: {} ", header.type, header.misc, header.size);
      // quipper leaves out some of perf's own records.
      if (header.type >= perfdata::kFirstToolRecord && (next == expected.end() || !contains(*next, start))) continue;
      REQUIRE(next != expected.end());
      INFO(name, ": ", *next);
      REQUIRE(contains(*next, start));
      for (const std::string& part : parts_of(recording, *record)) CHECK_MESSAGE(contains(*next, part), part);
      if (contains(*next, "time_conv_event")) {
        const perfdata::TimeConversion conversion = perfdata::TimeConversion::of(recording).value();
        CHECK(contains(*next, fmt::format("time_shift: {} time_mult: {} time_zero: {} ", conversion.shift,
                                          conversion.multiplier, conversion.zero)));
      }
      ++next;
    }
    CHECK(next == expected.end());
  }
}

TEST_CASE("build ids agree with every list of quipper's") {
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  size_t lists = 0;
  for (const CorpusRecording& file : corpus_recordings()) {
    const std::optional<std::string> expected = read_file(file.path + ".buildids");
    if (!expected) continue;
    ++lists;
    INFO(file.path);
    const perfdata::Recording recording(file.path);
    CHECK(recording.features().build_ids.size() == split(*expected, "\n").size());
    for (const perfdata::FileBuildId& listed : recording.features().build_ids) {
      std::string line;
      for (const uint8_t byte : listed.id.bytes()) line += fmt::format("{:02x}", byte);
      CHECK(contains(*expected, line + " " + listed.path + "\n"));
    }
  }
  CHECK(lists > 0);
}

std::string wall_time_of(const perfdata::ClockData& clocks, uint64_t time) {
  const timespec wall = to_timespec(time - clocks.clock_ns + clocks.wall_ns);
  std::array<char, 32> seconds{};
  std::strftime(seconds.data(), seconds.size(), "%FT%T", std::gmtime(&wall.tv_sec));
  return fmt::format("{}.{:09}Z", seconds.data(), wall.tv_nsec);
}

TEST_CASE("tracepoint samples agree with LinuxTracepoints' decoding") {
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  const perfdata::Recording recording(corpus_path("linuxtracepoints/perf.data"));
  std::string text = read_file(recording.path() + ".linux.json").value();
  // Some of its strings are not UTF-8.
  std::erase_if(text, [](unsigned char letter) { return letter >= 0x80; });
  std::vector<nlohmann::json> expected = nlohmann::json::parse(text.substr(text.find('[')));
  std::ranges::sort(expected, {}, [](const nlohmann::json& entry) { return entry.at("meta").at("time").dump(); });
  size_t count = 0;
  perfdata::OrderedStream stream(recording);
  while (const Record* record = stream.next()) {
    if (record->type != PERF_RECORD_SAMPLE) continue;
    const perfdata::Event& event = recording.events()[record->event];
    const perfdata::Sample sample = perfdata::decode_sample(record->bytes, event.attr).value();
    const nlohmann::json& entry = expected.at(count++);
    const nlohmann::json& meta = entry.at("meta");
    CHECK(meta.at("time") == wall_time_of(recording.features().clock_data.value(), sample.time));
    CHECK(std::tuple(meta.at("cpu"), meta.at("pid"), meta.at("tid")) == std::tuple(sample.cpu, sample.pid, sample.tid));
    if (entry.at("n") != "sched:sched_switch") continue;
    CHECK(event.name == "sched:sched_switch");
    CHECK(contains(text_of(sample.raw), entry.at("next_comm").get<std::string>()));
  }
  CHECK(count == expected.size());
}

}  // namespace
}  // namespace jitprof::test
