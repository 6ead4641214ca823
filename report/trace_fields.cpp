#include "report/trace_fields.h"

extern "C" {
#include <event-parse.h>
}

#include <csignal>

#include "base/text.h"
#include "perfdata/tracing_data.h"

namespace jitprof::report {
namespace {

/// libtraceevent trusts the offsets and lengths in a sample, which have 16 bits each and may count from a field.
constexpr size_t kFurthestRead = 4 << 16;

volatile sig_atomic_t is_in_library = 0;

void on_fault(int number) {
  constexpr std::string_view kMessage =
      "jitprof: a tracepoint's format in the recording is damaged\nLeave the fields out with: -F -trace\n";
  if (is_in_library == 0) {
    raise(number);
    return;
  }
  write_fully(STDERR_FILENO, bytes_of(kMessage));
  _exit(1);
}

/// A format is a C expression, and the library divides by zero or follows a null pointer in some that are damaged.
struct InLibrary {
  InLibrary() { is_in_library = 1; }
  ~InLibrary() { is_in_library = 0; }

  static void catch_faults() {
    struct sigaction action{};
    action.sa_handler = on_fault;
    action.sa_flags = SA_RESETHAND;
    for (const int number : {SIGFPE, SIGSEGV}) sigaction(number, &action, nullptr);
  }
};

bool lies_within_record(const tep_format_field* field) {
  for (; field != nullptr; field = field->next) {
    if (field->offset < 0 || field->size < 0 || int64_t{field->offset} + field->size > UINT16_MAX) return false;
  }
  return true;
}

}  // namespace

TraceFields::TraceFields(const perfdata::Recording& recording) : formats_(tep_alloc()), padded_(kFurthestRead) {
  tep_set_loglevel(TEP_LOG_NONE);
  const auto feature = recording.features().raw.find(perfdata::kTracingDataFeature);
  const perfdata::TracingData data =
      feature == recording.features().raw.end()
          ? perfdata::TracingData()
          : perfdata::decode_tracing_data(feature->second).value_or(perfdata::TracingData());
  tep_set_file_bigendian(formats_, data.order == std::endian::big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
  tep_set_long_size(formats_, data.long_size == 4 ? 4 : 8);
  tep_set_function_resolver(formats_, name_function, this);
  InLibrary::catch_faults();
  const InLibrary guard;
  for (const auto& [subsystem, formats] : data.formats) {
    for (const std::string& format : formats)
      tep_parse_event(formats_, format.data(), format.size(), subsystem.c_str());
  }
  // Each line is: ADDRESS : "TEXT"
  for (const std::string_view line : split(data.printk_formats, "\n")) {
    const std::string text(line);
    if (const size_t quote = text.find('"'); quote != std::string::npos && text.size() > quote + 3) {
      tep_register_print_string(formats_, &text[quote], std::strtoull(text.c_str(), nullptr, 16));
    }
  }
  for (const perfdata::Event& event : recording.events()) {
    const tep_event* format = tep_find_event(formats_, static_cast<int>(event.attr.config));
    is_sound_.push_back(format != nullptr && lies_within_record(format->format.common_fields) &&
                        lies_within_record(format->format.fields));
  }
}

TraceFields::~TraceFields() { tep_free(formats_); }

char* TraceFields::name_function(void* self, unsigned long long* address, char** module) {
  auto& fields = *static_cast<TraceFields*>(self);
  const profile::RecordedSample& recorded = *fields.current_;
  const perfdata::Sample& sample = recorded.sample;
  const symbols::CodeAddress place{.value = *address, .space = symbols::AddressSpace::kKernel};
  const symbols::FrameId id = recorded.resolver.frames_at(sample.pid, sample.time, place).back();
  if (!recorded.resolver.frames()[id].unnamed_cause().empty()) return nullptr;
  fields.function_ = recorded.resolver.frames()[id].name;
  *address -= recorded.resolver.site_at(sample.pid, sample.time, place).offset;
  *module = nullptr;
  return fields.function_.data();
}

bool TraceFields::append(const profile::RecordedSample& recorded, std::string& out) {
  const Bytes raw = recorded.sample.raw;
  if (raw.empty()) return true;
  // The library picks the format by the number that the fields start with.
  const uint64_t type = Cursor(raw, recorded.recording.order()).u16();
  if (!is_sound_[recorded.event] || type != recorded.recording.events()[recorded.event].attr.config) return false;
  current_ = &recorded;
  std::ranges::copy(raw, padded_.begin());
  tep_record record{
      .size = static_cast<int>(raw.size()), .data = padded_.data(), .cpu = static_cast<int>(recorded.sample.cpu)};
  const InLibrary guard;
  trace_seq text{};
  trace_seq_init(&text);
  tep_print_event(formats_, &text, &record, "%s", TEP_PRINT_INFO);
  std::string_view printed(text.buffer, text.len);
  // For a format that is newer than it, the library lists the fields instead, and that is no failure.
  if (constexpr std::string_view kExcuse = "[FAILED TO PARSE] "; printed.starts_with(kExcuse))
    printed.remove_prefix(kExcuse.size());
  out += printable(printed);
  trace_seq_destroy(&text);
  std::fill_n(padded_.begin(), raw.size(), 0);
  return true;
}

}  // namespace jitprof::report
