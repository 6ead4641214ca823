#include "tests/support/recording_builder.h"

#include <sys/mman.h>

#include <ctime>

#include "base/file.h"
#include "perfdata/writer.h"

namespace jitprof::test {

RecordingBuilder::RecordingBuilder(std::endian order) : records_(order) {
  perf_event_attr first{.type = PERF_TYPE_SOFTWARE, .size = sizeof(first), .config = PERF_COUNT_SW_CPU_CLOCK};
  first.sample_period = kPeriod;
  first.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                      PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
  first.sample_id_all = 1;
  first.use_clockid = 1;
  first.clockid = CLOCK_MONOTONIC;
  metadata_ = {.order = order,
               .events = {{.attr = first, .ids = {1}, .name = "cpu-clock"}},
               .features = {.hostname = "host", .arch = "x86_64"}};
}

uint32_t RecordingBuilder::add_event(const std::string& name) {
  metadata_.events.push_back({.attr = attr(), .ids = {metadata_.events.size() + 1}, .name = name});
  return metadata_.events.size() - 1;
}

perfdata::SampleId RecordingBuilder::sample_id(uint64_t time, uint32_t pid, uint32_t tid) const {
  return {.pid = pid, .tid = tid, .time = time, .id = metadata_.events[0].ids[0]};
}

void RecordingBuilder::mmap(uint64_t time, uint32_t pid, uint64_t address, uint64_t size, std::string_view path,
                            uint64_t file_offset) {
  mmap(time, {.pid = pid,
              .tid = pid,
              .address = address,
              .size = size,
              .file_offset = file_offset,
              .protection = PROT_READ | PROT_EXEC,
              .flags = MAP_PRIVATE,
              .path = path});
}

void RecordingBuilder::mmap(uint64_t time, const perfdata::Mmap& mapping) {
  perfdata::encode_mmap(records_, attr(), mapping, sample_id(time, mapping.pid, mapping.tid));
}

void RecordingBuilder::comm(uint64_t time, const perfdata::Comm& comm) {
  perfdata::encode_comm(records_, attr(), comm, sample_id(time, comm.pid, comm.tid));
}

void RecordingBuilder::fork(const perfdata::Task& task) {
  perfdata::encode_fork(records_, attr(), task, sample_id(task.time, task.parent_pid, task.parent_tid));
}

void RecordingBuilder::exit(const perfdata::Task& task) {
  perfdata::encode_exit(records_, attr(), task, sample_id(task.time, task.pid, task.tid));
}

void RecordingBuilder::lost(uint64_t time, uint64_t count) {
  const perfdata::SampleId id = sample_id(time, 0, 0);
  perfdata::encode_lost(records_, attr(), {.id = id.id, .count = count}, id);
}

void RecordingBuilder::sample(uint64_t time, uint32_t pid, const std::vector<uint64_t>& stack, uint32_t event) {
  std::vector<uint64_t> callchain = {PERF_CONTEXT_USER};
  for (const uint64_t address : stack) callchain.push_back(address);
  sample({.misc = PERF_RECORD_MISC_USER,
          .ip = stack.at(0),
          .pid = pid,
          .tid = pid,
          .time = time,
          .period = kPeriod,
          .callchain = perfdata::Words(callchain)},
         event);
}

void RecordingBuilder::sample(perfdata::Sample sample, uint32_t event) {
  sample.id = metadata_.events.at(event).ids.at(0);
  perfdata::encode_sample(records_, metadata_.events[event].attr, sample);
}

std::string RecordingBuilder::write(const std::string& path, int compression_level) const {
  OutputFile file(path);
  perfdata::Writer writer(file.descriptor(), path, metadata_, compression_level);
  writer.append(records_.view());
  writer.checkpoint();
  file.commit();
  return path;
}

}  // namespace jitprof::test
