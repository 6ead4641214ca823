#pragma once

#include "perfdata/metadata.h"
#include "perfdata/record_encoder.h"

namespace jitprof::test {

/// Builds a small perf.data record by record. It starts with one event, "cpu-clock", on the monotonic clock,
/// whose samples have an ip, ids, a time, a period and a callchain.
class RecordingBuilder {
 public:
  static constexpr uint64_t kPeriod = 1'000'000;

  explicit RecordingBuilder(std::endian order = std::endian::native);

  /// Change events and features before adding records.
  perfdata::Metadata& metadata() { return metadata_; }
  /// Adds an event like the first, and returns its index. Event N has the id N + 1.
  uint32_t add_event(const std::string& name);

  /// An executable mapping.
  void mmap(uint64_t time, uint32_t pid, uint64_t address, uint64_t size, std::string_view path,
            uint64_t file_offset = 0);
  void mmap(uint64_t time, const perfdata::Mmap& mapping);
  void comm(uint64_t time, const perfdata::Comm& comm);
  void fork(const perfdata::Task& task);
  void exit(const perfdata::Task& task);
  void lost(uint64_t time, uint64_t count);
  /// A sample of the main thread in user mode. `stack` has the leaf first, then return addresses.
  void sample(uint64_t time, uint32_t pid, const std::vector<uint64_t>& stack, uint32_t event = 0);
  /// Fills in only the id.
  void sample(perfdata::Sample sample, uint32_t event = 0);
  void end_round() { perfdata::encode_finished_round(records_); }

  /// For records of any other kind.
  Encoder& records() { return records_; }

  /// Returns `path`.
  std::string write(const std::string& path, int compression_level = 0) const;

 private:
  const perf_event_attr& attr() const { return metadata_.events[0].attr; }
  perfdata::SampleId sample_id(uint64_t time, uint32_t pid, uint32_t tid) const;

  perfdata::Metadata metadata_;
  Encoder records_;
};

}  // namespace jitprof::test
