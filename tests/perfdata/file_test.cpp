#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "perfdata/record_stream.h"
#include "perfdata/writer.h"
#include "tests/support/corpus.h"
#include "tests/support/inputs.h"
#include "tests/support/jdks.h"
#include "tests/support/recording_builder.h"
#include "tests/support/skip.h"

namespace jitprof::perfdata {
namespace {

using namespace test;

struct Content {
  std::vector<uint64_t> times;  ///< of the samples
  std::vector<uint32_t> events;
  bool cut = false;
};

/// Decodes every record that there is a function for.
template <typename Stream = OrderedStream>
Content content_of(const std::string& path) {
  const Recording recording(path);
  const std::endian order = recording.order();
  Stream stream(recording);
  Content content;
  while (const Record* record = stream.next()) {
    const Bytes bytes = record->bytes;
    if (record->type == PERF_RECORD_SAMPLE) {
      const perf_event_attr& attr = recording.events()[record->event].attr;
      content.times.push_back(checked(decode_sample(bytes, attr, order), recording, *record).time);
      content.events.push_back(record->event);
    } else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
      checked(decode_mmap(bytes, order), recording, *record);
    } else if (record->type == PERF_RECORD_COMM) {
      checked(decode_comm(bytes, order), recording, *record);
    }
  }
  content.cut = stream.cut();
  return content;
}

/// Two events; in each round of 100 samples, the second CPU's are older than the first's.
RecordingBuilder two_cpus(size_t samples, std::endian order = std::endian::native, bool rounds = true) {
  RecordingBuilder builder(order);
  builder.add_event("second");
  builder.comm(1, {.pid = 7, .tid = 7, .name = "a thread with a long name"});
  builder.mmap(2, 7, 0x1000, 0x1000, "/no/such/library.so");
  std::mt19937_64 random(3);
  for (uint64_t i = 0; i < samples; ++i) {
    builder.sample(1000 + i / 50 * 50 + i % 50 - (i / 50 % 2 * 75), 7, {0x1000 + i % 64, random() >> 20}, i % 2);
    if (rounds && i % 100 == 99) builder.end_round();
  }
  return builder;
}

void check_perf_counts(const Scratch& scratch, const std::string& name, size_t samples) {
  for (const std::string& perf : perfs()) {
    const std::string count =
        scratch.output_of(fmt::format("set -o pipefail; {} script -F tid -i {} | wc -l", perf, name));
    CHECK(std::stoul(count) == samples);
  }
}

TEST_CASE("samples come in time order, in either byte order, with or without rounds and compression") {
  const Scratch scratch;
  for (const std::endian order : kByteOrders) {
    for (const auto& [rounds, level] : {std::pair{true, 0}, {true, 1}, {false, 0}, {false, 3}}) {
      const std::string path = two_cpus(12'000, order, rounds).write(scratch.path("f"), level);
      Content expected = content_of<RecordStream>(path);
      REQUIRE(expected.times.size() == 12'000);
      CHECK(std::ranges::count(expected.events, 1) == 6000);
      CHECK(!std::ranges::is_sorted(expected.times));
      std::ranges::sort(expected.times);
      const Content content = content_of(path);
      CHECK(content.times == expected.times);
      CHECK(!content.cut);
    }
  }
}

RecordingBuilder with_features(std::endian order) {
  RecordingBuilder builder = two_cpus(3000, order);
  builder.metadata().features = {.hostname = "somewhere",
                                 .os_release = "6.1.0",
                                 .version = "jitprof",
                                 .arch = "x86_64",
                                 .cpus = CpuCount{.available = 8, .online = 4},
                                 .command_line = {"record", "a b"},
                                 .build_ids = {{.path = "/lib/x.so", .id = BuildId::of(bytes_of("0123456789abcdef"))}},
                                 .clock_resolution_ns = 1,
                                 .clock_data = ClockData{.clock_id = 1, .wall_ns = 2, .clock_ns = 3},
                                 .raw = {{200, {1, 2, 3}}}};
  return builder;
}

TEST_CASE("events and features survive writing") {
  const Scratch scratch;
  for (const std::endian order : kByteOrders) {
    RecordingBuilder builder = with_features(order);
    builder.metadata().events[1].attr.precise_ip = 3;
    builder.metadata().events[1].attr_extension = {1, 0, 0, 0, 0, 0, 0, 0};
    const Recording recording(builder.write(scratch.path("f")));
    CHECK(recording.order() == order);
    const Event& event = recording.events().at(1);
    CHECK(event.name == "second");
    CHECK(event.ids == std::vector<uint64_t>{2});
    CHECK(event.attr_extension == builder.metadata().events[1].attr_extension);
    CHECK((event.attr.precise_ip == 3 && event.attr.use_clockid && event.attr.clockid == CLOCK_MONOTONIC));
    const Features& got = recording.features();
    CHECK(got.hostname + got.os_release + got.version + got.arch == "somewhere6.1.0jitprofx86_64");
    CHECK(got.command_line == std::vector<std::string>{"record", "a b"});
    CHECK(got.cpus.value().online == 4);
    CHECK(text_of(got.build_ids.at(0).id.bytes()) == "0123456789abcdef");
    CHECK(got.clock_resolution_ns == 1);
    CHECK(got.clock_data.value().clock_ns == 3);
    CHECK(got.raw == builder.metadata().features.raw);
  }
}

TEST_CASE("stock perf reads what is written") {
  SKIP_UNLESS(!perfs().empty(), "no perf");
  const Scratch scratch;
  for (const auto& [order, level] :
       {std::pair{std::endian::native, 0}, {std::endian::native, 1}, {kForeignEndian, 0}}) {
    with_features(order).write(scratch.path("f"), level);
    check_perf_counts(scratch, "f", 3000);
    for (const std::string& perf : perfs()) {
      const std::string header =
          scratch.output_of(fmt::format("{0} report -i f --header-only; {0} buildid-list -i f", perf));
      for (const char* part : {"hostname : somewhere", "nrcpus online : 4", "cmdline : record a b", "name = second",
                               "clockid: monotonic", "30313233343536373839616263646566"}) {
        CHECK_MESSAGE(contains(header, part), part, " is not in ", header);
      }
    }
  }
}

TEST_CASE("a file cut at any byte gives its whole records, and says so") {
  const Scratch scratch;
  for (const int level : {0, 1}) {
    const std::string whole = read_file(two_cpus(5).write(scratch.path("f"), level)).value();
    const uint64_t data_offset = Recording(scratch.path("f")).data_offset();
    size_t samples = 5;
    for (size_t size = whole.size(); size-- > 8;) {
      REQUIRE(truncate(scratch.path("f").c_str(), size) == 0);
      if (size < data_offset) {
        CHECK(contains(error_of([&] { content_of(scratch.path("f")); }), "cut short before its first record"));
        continue;
      }
      const Content content = content_of(scratch.path("f"));
      CHECK(content.cut);
      CHECK(content.times.size() <= samples);
      if (level == 0) CHECK(content.times.size() + 1 >= samples);
      samples = content.times.size();
    }
    CHECK(samples == 0);
  }
}

TEST_CASE("a file whose header was never brought up to date gives its records") {
  const Scratch scratch;
  std::string file = read_file(two_cpus(200).write(scratch.path("f"))).value();
  const Recording whole(scratch.path("f"));
  file.resize(whole.data_offset() + whole.data().size());
  constexpr size_t kDataSizeOffset = 48;
  file.replace(kDataSizeOffset, 8, 8, '\0');
  const Content content = content_of(scratch.write("killed", file + std::string(100, '\0')));
  CHECK(content.times.size() == 200);
  CHECK(content.cut);
  CHECK(Recording(scratch.path("killed")).events()[0].name == "cpu-clock");
}

TEST_CASE("missing, empty, foreign and damaged files each have their message") {
  const Scratch scratch;
  const auto message = [](const std::string& path) { return error_of([&] { content_of(path); }); };
  CHECK(contains(message(scratch.path("none")), "No such file"));
  CHECK(contains(message(scratch.write("empty", "")), "is empty"));
  CHECK(contains(message(scratch.write("text", "some words")), "is not a perf.data file"));

  RecordingBuilder zero_size = two_cpus(1);
  zero_size.records().zeros(8);
  CHECK(contains(message(zero_size.write(scratch.path("f"))), "has the size 0"));

  RecordingBuilder strange_id = two_cpus(2);
  strange_id.metadata().events[1].ids = {9};
  CHECK(contains(message(strange_id.write(scratch.path("f"))), "the id 2, which no event has"));
}

TEST_CASE("a damaged file is read or refused") {
  const Scratch scratch;
  std::mt19937 random(4);
  for (const int level : {0, 1}) {
    const std::string whole = read_file(two_cpus(5).write(scratch.path("f"), level)).value();
    const Descriptor file = open_file(scratch.path("f"), O_WRONLY);
    size_t refused = 0;
    for (int round = 0; round < 2000; ++round) {
      write_bytes(file, "f", bytes_of(mutated(whole, random)), 0);
      refused += !error_of([&] { content_of(scratch.path("f")); }).empty();
    }
    CHECK(refused > 0);
    CHECK(refused < 2000);
  }
}

/// In a child process, writes batches of 500 samples and tells `progress` of each, until it is killed or fails.
pid_t start_writer(const std::string& path, int level, rlim_t size_limit, int progress) {
  RecordingBuilder batch = two_cpus(500);
  const pid_t child = fork();
  if (child != 0) return child;
  const rlimit limit{size_limit, size_limit};
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, SIG_IGN);
  const std::string error = error_of([&] {
    const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
    Writer writer(file, path, batch.metadata(), level);
    do {
      writer.append(batch.records().view());
      writer.checkpoint();
    } while (write_fully(progress, bytes_of("+")) == 0);
  });
  _exit(contains(error, "cannot write") ? 0 : 1);
}

TEST_CASE("a killed writer and a full disk leave all that was checkpointed") {
  const Scratch scratch;
  for (int trial = 0; trial < 24; ++trial) {
    const bool is_killed = trial >= 2;
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    const Descriptor progress(ends[0]);
    const pid_t child = start_writer(scratch.path("f"), trial % 2, is_killed ? 20'000'000 : 100'000, ends[1]);
    close(ends[1]);
    size_t batches = 0;
    for (char mark = 0; read(progress.get(), &mark, 1) == 1;) {
      if (++batches == 2 && is_killed) kill(child, SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    const size_t samples = content_of<RecordStream>(scratch.path("f")).times.size();
    CHECK(batches > 0);
    CHECK(samples % 500 == 0);
    CHECK(samples >= batches * 500);
    if (is_killed) continue;
    CHECK(status == 0);
    CHECK(Recording(scratch.path("f")).features().hostname == "host");
    check_perf_counts(scratch, "f", samples);
  }
}

TEST_CASE("every recording of the corpus has its stated number of samples") {
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  for (const CorpusRecording& recording : corpus_recordings()) {
    INFO(recording.path);
    const Content content = content_of(recording.path);
    CHECK(content.times.size() == recording.samples);
    CHECK(!content.cut);
    CHECK(std::ranges::is_sorted(content.times));
  }
}

TEST_CASE("a pipe's header comes from its records") {
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  const Recording recording(corpus_path("quipper/perf.data.piped.header_feautres_group_desc-6.8"));
  CHECK(recording.is_pipe());
  CHECK(recording.features().arch == "x86_64");
  CHECK(recording.events().at(1).name.starts_with("instructions"));
}

}  // namespace
}  // namespace jitprof::perfdata
