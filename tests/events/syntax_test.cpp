// From the text of -e to attrs, judged by what perf makes of the same text.

#include <fmt/core.h>

#include <map>
#include <random>

#include "base/text.h"
#include "counting/counters.h"
#include "perfdata/attr_text.h"
#include "perfdata/tracing_data.h"
#include "tests/support/jdks.h"
#include "tests/support/shell.h"
#include "tests/support/skip.h"

namespace jitprof::recorder {
namespace {

using namespace test;
using Members = std::map<std::string, uint64_t>;

/// A sysfs with counters, which perf can be pointed to as well.
struct FakeSysfs : Scratch {
  FakeSysfs() {
    output_of(R"(mkdir -p devices/system/cpu bus/event_source/devices
      cp /sys/devices/system/cpu/{online,present,possible} devices/system/cpu
      cd bus/event_source/devices; mkdir -p cpu/{format,events} power/{format,events} uncore_imc_{0,1}/format
      echo 4 >cpu/type; echo config:0-7,32-35 >cpu/format/event; echo config:8-15 >cpu/format/umask
      echo config:23 >cpu/format/inv; echo config1:0-15 >cpu/format/ldlat
      echo event=0xcd,umask=0x1,ldlat=3 >cpu/events/mem-loads
      echo 20 >power/type; echo 0 >power/cpumask; echo config:0-7 >power/format/event
      echo event=2 >power/events/energy-pkg; echo 0.25 >power/events/energy-pkg.scale
      echo Joules >power/events/energy-pkg.unit
      for n in 0 1; do echo 3$n >uncore_imc_$n/type; echo config:0-7 >uncore_imc_$n/format/event; done)");
  }
  std::string pmus() const { return path("bus/event_source/devices"); }
  std::vector<EventSpec> parse(std::string_view list) const { return parse_events(list, pmus()); }
};

/// The named members, from lines of "NAME VALUE". Those that are not printed are zero.
Members members_in(const std::vector<std::string_view>& lines, std::string_view names) {
  Members members;
  for (const std::string_view name : split(names, " ")) {
    uint64_t& value = members[std::string(name)];
    for (const std::string_view line : lines) {
      const std::vector<std::string_view> words = split(line, " {}:");
      const auto found = std::ranges::find(words, name);
      if (found != words.end() && found + 1 != words.end()) value = std::stoull(std::string(found[1]), nullptr, 0);
    }
  }
  return members;
}

void compare_with_perf(const std::string& verb, const std::string& event, const perf_event_attr& attr,
                       const FakeSysfs& sysfs, const std::string& more_members = "") {
  const std::string log =
      sysfs.run(fmt::format("SYSFS_PATH=$PWD {} {} -vv -e {} true", perfs().back(), verb, quote(event))).err;
  INFO(verb, " ", event, "\n", log);
  const size_t start = log.find("perf_event_attr:");
  REQUIRE(start != std::string::npos);
  const std::string block = log.substr(start, log.find("-----", start) - start);
  const std::string names =
      "type config config1 exclude_user exclude_kernel exclude_hv exclude_idle exclude_host "
      "precise_ip pinned disabled inherit enable_on_exec " +
      more_members;
  const Members theirs = members_in(split(block, "\n"), names);
  for (const auto& [name, value] : members_in(split(perfdata::describe_attr(attr), ","), names)) {
    INFO(name);
    CHECK(value == theirs.at(name));
  }
}

TEST_CASE("counting attrs are perf stat's") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const FakeSysfs sysfs;
  for (const char* event : {"cpu-cycles",
                            "instructions:u",
                            "branch-misses:k",
                            "ref-cycles:uhpp",
                            "cycles:ID",
                            "cycles:G",
                            "cs",
                            "faults:uk",
                            "L1-dcache-load-misses",
                            "LLC-stores",
                            "dTLB-prefetch-misses",
                            "l1i-read-miss",
                            "branch-loads",
                            "node-misses",
                            "r1a8:u",
                            "cpu/event=0x1c3,umask=2,inv/k",
                            "cpu/mem-loads,inv/pp",
                            "cpu/config=7,config1=9/",
                            "cpu/r1a8/",
                            "{cycles,instructions}:u"}) {
    const EventSpec spec = sysfs.parse(event).front();
    perf_event_attr attr = counting::counting_attr(spec);
    apply_scope(attr, spec, {});
    compare_with_perf("stat", event, attr, sysfs);
  }
}

TEST_CASE("sampling attrs are perf record's") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const FakeSysfs sysfs;
  const auto compare = [&](const std::string& options, const std::string& event, const Sampling& sampling) {
    compare_with_perf("record -N --no-bpf-event " + options, event,
                      make_attr(sysfs.parse(event).front(), sampling, 0, 1), sysfs,
                      "sample_freq freq comm task mmap2 sample_id_all");
  };
  compare("-F 99", "cycles:upp", {.frequency = 99});
  compare("-c 5000", "cpu/event=0x3c/u", {.period = 5000});
  compare("-F 99", "page-faults/period=7/u", {.frequency = 99});
  compare("-c 5000", "cpu/event=0xc0,freq=50/", {.period = 5000});
}

TEST_CASE("groups, names, units and numbered PMUs") {
  const FakeSysfs sysfs;
  const std::vector<EventSpec> events =
      sysfs.parse("{cycles:p,cpu/event=1,umask=2/}:u, cs/name=naps/,energy-pkg,imc/event=4/");
  std::string names;
  for (const EventSpec& event : events) names += event.full_name() + (event.is_member ? "+ " : " ");
  CHECK(names ==
        "cycles:up cpu/event=1,umask=2/u+ naps power/energy-pkg/ uncore_imc_0/event=4/ uncore_imc_1/event=4/ ");
  const EventSpec& energy = events.at(3);
  CHECK((energy.scale == 0.25 && energy.unit == "Joules" && energy.cpus == std::vector{0}));
  CHECK(split_event_list("wall,{a,b}:u,cpu/x=1,y/,lock") ==
        std::vector<std::string>{"wall", "{a,b}:u", "cpu/x=1,y/", "lock"});
  CHECK((make_attr(sysfs.parse("cs/call-graph=no/").at(0), {.period = 1}, 0, 1).sample_type & PERF_SAMPLE_CALLCHAIN) ==
        0);
}

TEST_CASE("each kind of core gets its own counter") {
  const FakeSysfs sysfs;
  sysfs.output_of(R"(cd bus/event_source/devices; mv cpu cpu_core; cp -r cpu_core cpu_atom
                     echo 10 >cpu_atom/type; echo 0-1 >cpu_core/cpus; echo 2-3 >cpu_atom/cpus)");
  const std::vector<EventSpec> events = counting::for_each_kind_of_core(sysfs.parse("cs,instructions:u"), sysfs.pmus());
  REQUIRE(events.size() == 3);
  CHECK(events[1].full_name() == "cpu_atom/instructions/u");
  CHECK(events[1].config == (uint64_t{10} << 32 | PERF_COUNT_HW_INSTRUCTIONS));
  CHECK(events[1].config == sysfs.parse("cpu_atom/instructions/").at(0).config);
  CHECK(events[2].cpus == std::vector{0, 1});
}

TEST_CASE("a bad event is refused with the nearest names") {
  const FakeSysfs sysfs;
  const std::pair<const char*, const char*> cases[] = {{"cykles:u", "nearest are: cycles"},
                                                       {"L1-dcache-lod-misses", "L1-dcache-load-misses"},
                                                       {"aloc", "alloc"},
                                                       {"{wall,cs}", "record -e wall"},
                                                       {"cpu/evnt=1/", "nearest are: event"},
                                                       {"cpu/umask=256/", "at most 0xff"},
                                                       {"cpu/event=x/", "has no number"},
                                                       {"cpu/event=1", "closing slash"},
                                                       {"{cs,{faults}}", "no group"},
                                                       {"cs/period=0/", "no samples"},
                                                       {"iTLB-stores", "no event"}};
  for (const auto& [event, words] : cases) {
    std::string message;
    try {
      sysfs.parse(event);
    } catch (const Error& error) {
      message = error.what() + (" " + error.remedy());
    }
    CHECK_MESSAGE(contains(message, words), event, ": ", message);
  }
}

TEST_CASE("any text gives events or an Error") {
  const FakeSysfs sysfs;
  constexpr std::array kPieces = {"cs", "cpu",   "/", "/",  "{", "}", ",",   ":",
                                  "u",  "event", "=", "0x", "1", "r", "LLC", "-"};
  std::mt19937 random(7);
  for (int round = 0; round < 150; ++round) {
    std::string text;
    for (size_t left = random() % 6; left > 0; --left) text += kPieces[random() % kPieces.size()];
    try {
      CHECK(!sysfs.parse(text).empty());
    } catch (const Error& error) {
      CHECK(!error.remedy().empty());
    }
  }
}

TEST_CASE("tracing data survives a round trip in either byte order, and no cut") {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const perfdata::TracingData data{.order = order,
                                     .page_size = 4096,
                                     .formats = {{"ftrace", {"a"}}, {"sched", {"b", "c"}}},
                                     .printk_formats = "d"};
    const std::vector<uint8_t> bytes = perfdata::encode_tracing_data(data);
    const perfdata::TracingData read = perfdata::decode_tracing_data(bytes).value();
    CHECK(
        (read.order == order && read.page_size == 4096 && read.formats == data.formats && read.printk_formats == "d"));
    for (size_t size = 0; size < bytes.size() - sizeof(uint64_t); ++size) {
      CHECK(!perfdata::decode_tracing_data(Bytes(bytes).first(size)));
    }
  }
}

TEST_CASE("a vendor's names are encoded by libpfm4, which is loaded only for them") {
  const Scratch scratch;
  const std::string skylake = "LIBPFM_FORCE_PMU=skl ";
  SKIP_UNLESS(contains(scratch.run(skylake + "jitprof list vendor").out, "INST_RETIRED.ANY_P"),
              "needs libpfm4 for x86");
  CHECK(contains(scratch.run(skylake + "jitprof stat -x, -e br_misp_retired.all_branches:u true").err,
                 ",br_misp_retired.all_branches:u,"));
  CHECK(contains(scratch.run(skylake + "jitprof stat -e inst_retird.any_p true").err, "INST_RETIRED.ANY_P"));
  CHECK(!contains(scratch.run("LD_DEBUG=files jitprof stat -e cs:u,cycles true").err, "libpfm"));
}

}  // namespace
}  // namespace jitprof::recorder
