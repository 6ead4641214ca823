#include "recorder/output/file_writer.h"

#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "perfdata/own_events.h"
#include "perfdata/record_encoder.h"
#include "recorder/process/mapped_file.h"
#include "symbols/callchain.h"
#include "symbols/kallsyms.h"
#include "symbols/running_kernel.h"

namespace jitprof::recorder {
namespace {

constexpr uint64_t kLargestKernelText = 64 << 20;

std::vector<perfdata::Event> stored_events(std::vector<perfdata::Event> events) {
  for (perfdata::Event& event : events) {
    perf_event_attr& attr = event.attr;
    attr.read_format = 0;
    // Stack bytes hold users' secrets. The walker has put a callchain in their place.
    attr.sample_type &= ~uint64_t{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
    attr.sample_regs_user = attr.sample_stack_user = attr.exclude_callchain_user = 0;
  }
  return events;
}

perfdata::Features with_machine(perfdata::Features features) {
  utsname system{};
  uname(&system);
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  features.hostname = system.nodename;
  features.os_release = system.release;
  features.version = "jitprof " JITPROF_VERSION;
  features.arch = system.machine;
  features.cpus = {.available = static_cast<uint32_t>(sysconf(_SC_NPROCESSORS_CONF)),
                   .online = static_cast<uint32_t>(sysconf(_SC_NPROCESSORS_ONLN))};
  features.clock_resolution_ns = resolution.tv_nsec;
  features.clock_data = {.clock_id = CLOCK_MONOTONIC, .wall_ns = now_ns(CLOCK_REALTIME), .clock_ns = now_ns()};
  return features;
}

}  // namespace

FileWriter::FileWriter(const OutputPlace& place, const std::vector<perfdata::Event>& kernel_events,
                       perfdata::Features features, int compression_level)
    : events_(stored_events(kernel_events)),
      writer_(place.file(), place.path(), {.events = events_, .features = with_machine(std::move(features))},
              compression_level) {
  if (std::ranges::any_of(events_, [](const perfdata::Event& event) { return !event.attr.exclude_kernel; })) {
    describe_kernel();
  }
}

// As perf does it: the mapping's name says which symbol its file offset is the address of.
void FileWriter::describe_kernel() {
  const std::string build_id = symbols::running_kernel_build_id();
  if (!build_id.empty()) {
    writer_.features().build_ids.push_back({.path = "[kernel.kallsyms]",
                                            .id = perfdata::BuildId::of(bytes_of(build_id)),
                                            .cpu_mode = PERF_RECORD_MISC_KERNEL});
  }
  const uint64_t text = symbols::running_kernel_text_address();
  if (text == 0) return;
  kernel_text_ = text;
  const perfdata::Mmap kernel{.misc = PERF_RECORD_MISC_KERNEL,
                              .pid = perfdata::kKernelPid,
                              .address = text,
                              .size = UINT64_MAX - text,
                              .file_offset = text,
                              .protection = PROT_READ | PROT_EXEC,
                              .path = "[kernel.kallsyms]_text"};
  perfdata::encode_mmap(encoded_, events_.front().attr, kernel, {});
  append_encoded();
}

std::string FileWriter::sampled_kernel_symbols() const {
  if (kernel_addresses_.empty() || symbols::running_kernel_text_address() == 0) return {};
  return symbols::Kallsyms(symbols::Kallsyms::read_running())
      .excerpt({kernel_addresses_.begin(), kernel_addresses_.end()});
}

void FileWriter::note_build_id(const perfdata::Mmap& mapping) {
  if (identified_files_.contains(mapping.path)) return;
  identified_files_.emplace(mapping.path);
  perfdata::BuildId id = mapping.build_id;
  if (const auto found = id.empty() ? open_mapped_file(mapping) : std::nullopt) {
    id = perfdata::BuildId::of(found->file.build_id());
  }
  if (!id.empty()) writer_.features().build_ids.push_back({.path = std::string(mapping.path), .id = id});
}

void FileWriter::append_encoded() {
  writer_.append(encoded_.view());
  encoded_.clear();
}

void FileWriter::on_sample(uint32_t event, const perfdata::Sample& sample) {
  ++counts_.samples;
  if (symbols::space_of_cpu_mode(sample.misc) == symbols::AddressSpace::kKernel ||
      perfdata::own_event_of(events_[event].attr) == perfdata::OwnEvent::kWall) {
    symbols::for_each_address(sample, [&](symbols::CodeAddress address) {
      if (address.space == symbols::AddressSpace::kKernel) kernel_addresses_.insert(address.value);
    });
  }
  // A tracepoint's fields may point to functions that are on no stack.
  for (const uint64_t word : perfdata::Words(sample.raw, std::endian::native)) {
    if (kernel_text_ != 0 && word - kernel_text_ < kLargestKernelText) kernel_addresses_.insert(word);
  }
  round_is_empty_ = false;
  perfdata::encode_sample(encoded_, events_[event].attr, sample);
  append_encoded();
}

void FileWriter::on_record(Bytes record) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_MMAP2) note_build_id(perfdata::decode_mmap(record).value());
  if (type == PERF_RECORD_LOST) counts_.lost += perfdata::decode_lost(record).value().count;
  if (type == PERF_RECORD_LOST_SAMPLES) counts_.lost += perfdata::decode_lost_samples(record).value().count;
  if (type == PERF_RECORD_THROTTLE) ++counts_.throttled;
  round_is_empty_ = false;
  writer_.append(record);
}

void FileWriter::end_round() {
  if (std::exchange(round_is_empty_, true)) return;
  perfdata::encode_finished_round(encoded_);
  append_encoded();
}

}  // namespace jitprof::recorder
