#include "report/record_counts.h"

#include <fmt/core.h>

#include "base/text.h"
#include "perfdata/record_stream.h"

namespace jitprof::report {
namespace {

constexpr std::string_view kKernelTypes =
    "NONE MMAP LOST COMM EXIT THROTTLE UNTHROTTLE FORK READ SAMPLE MMAP2 AUX ITRACE_START LOST_SAMPLES SWITCH "
    "SWITCH_CPU_WIDE NAMESPACES KSYMBOL BPF_EVENT CGROUP TEXT_POKE AUX_OUTPUT_HW_ID";
constexpr std::string_view kToolTypes =
    "ATTR EVENT_TYPE TRACING_DATA BUILD_ID FINISHED_ROUND ID_INDEX AUXTRACE_INFO AUXTRACE AUXTRACE_ERROR THREAD_MAP "
    "CPU_MAP STAT_CONFIG STAT STAT_ROUND EVENT_UPDATE TIME_CONV FEATURE COMPRESSED FINISHED_INIT COMPRESSED2";

std::string name_of_type(uint32_t type) {
  const bool is_tool_record = type >= perfdata::kFirstToolRecord;
  const std::vector<std::string_view> names = split(is_tool_record ? kToolTypes : kKernelTypes, " ");
  const uint32_t index = is_tool_record ? type - perfdata::kFirstToolRecord : type;
  return index < names.size() ? std::string(names[index]) : fmt::format("TYPE_{}", type);
}

std::string count_line(std::string_view name, uint64_t count) {
  return fmt::format("{:>20} events: {:>10}\n", name, count);
}

}  // namespace

void print_record_counts(perfdata::Recordings recordings, OutputFile& out) {
  std::map<uint32_t, uint64_t> by_type = {{PERF_RECORD_SAMPLE, 0}};
  std::vector<std::pair<std::string_view, uint64_t>> by_event;
  uint64_t total = 0;
  for (const perfdata::Recording& recording : recordings) {
    std::vector<uint64_t> samples(recording.events().size());
    perfdata::RecordStream stream(recording);
    while (const perfdata::Record* record = stream.next()) {
      ++total;
      ++by_type[record->type];
      if (record->type == PERF_RECORD_SAMPLE) ++samples[record->event];
    }
    if (stream.cut()) fmt::print(stderr, "jitprof: {}\n", printable(perfdata::cut_notice(recording)));
    const size_t of_earlier_recordings = by_event.size();
    for (size_t event = 0; event < samples.size(); ++event) {
      const std::string_view name = recording.events()[event].name;
      const auto end = by_event.begin() + of_earlier_recordings;
      const auto known = std::find_if(by_event.begin(), end, [&](const auto& one) { return one.first == name; });
      (known != end ? *known : by_event.emplace_back(name, 0)).second += samples[event];
    }
  }
  std::string text = "Aggregated stats:\n" + count_line("TOTAL", total);
  for (const auto& [type, count] : by_type) text += count_line(name_of_type(type), count);
  for (const auto& [name, samples] : by_event) {
    if (samples > 0) text += printable(name) + " stats:\n" + count_line("SAMPLE", samples);
  }
  out.write(text);
}

}  // namespace jitprof::report
