#include "recorder/output/output.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/host.h"
#include "perfdata/record_encoder.h"
#include "recorder/process/proc_files.h"
#include "symbols/perf_map.h"

namespace jitprof::recorder {
namespace {

/// Of two tries, the one that was not interrupted between reading the counter and the clock.
perfdata::CounterReading read_counter() {
  const uint64_t before = now_ns();
  const perfdata::CounterReading first{read_cycle_counter(), now_ns()};
  const perfdata::CounterReading second{read_cycle_counter(), now_ns()};
  return first.time - before < second.time - first.time ? first : second;
}

bool is_deleted(const Descriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 && status.st_nlink == 0;
}

}  // namespace

Output::Output(const RecordOptions& options, std::vector<std::string>& notes) : options_(options), notes_(notes) {
  place_.emplace(options.chunks ? new_chunk_path(options.output) : options.output);
  if (options.chunks) keeper_.emplace(*options.chunks, options.tell);
}

void Output::begin(std::vector<perfdata::Event> events, perfdata::Features features) {
  events_ = std::move(events);
  features_ = std::move(features);
  features_.command_line = command_line_of(getpid());
  open_writer();
}

void Output::open_writer() {
  writer_.emplace(*place_, events_, features_, options_.compression_level);
  counter_at_start_ = read_counter();
  written_samples_ = 0;
  written_notes_ = SIZE_MAX;
}

void Output::on_sample(uint32_t event, const perfdata::Sample& sample) {
  if (writer_) return writer_->on_sample(event, sample);
  ++totals_.unwritten;
}

void Output::on_record(Bytes record) {
  if (keeper_) state_.on_record(record);
  if (writer_) writer_->on_record(record);
}

void Output::end_round() {
  if (writer_) writer_->end_round();
  if (keeper_) keeper_->tend();
}

void Output::checkpoint(const jitdump::Summary& summary) {
  if (const bool has_file = !is_deleted(place_->file()); !has_file || access(jit_folder().c_str(), F_OK) != 0) {
    written_samples_ = 0;
    throw Error(fmt::format("{} was deleted or moved", has_file ? jit_folder() : path()),
                "Record to a place that nothing cleans meanwhile.");
  }
  writer_->checkpoint();
  written_samples_ = counts().samples;
  if (std::exchange(written_notes_, notes_.size()) != notes_.size()) jitdump::write_summary(jit_folder(), summary);
}

bool Output::is_due() const {
  const ChunkOptions& chunks = *options_.chunks;
  // The chunk that is being written comes on top of the cap, so it must stay small beside it.
  const uint64_t size = std::min(chunks.size - 1, chunks.max_total_size / 4 - 1);
  return (chunks.interval_ns != 0 && now_ns() >= counter_at_start_.time + chunks.interval_ns) ||
         (size != UINT64_MAX && size_of(path()).own > size);
}

void Output::finish(jitdump::Summary summary, std::optional<uint64_t> memory_headroom) {
  Encoder conversion;
  perfdata::TimeConversion::between(counter_at_start_, read_counter()).encode(conversion);
  writer_->on_record(conversion.view());
  // Reading them takes some 20 MB. Views read the running kernel's instead.
  const bool has_room = memory_headroom.value_or(UINT64_MAX) > (48 << 20);
  if (options_.keeps_kernel_symbols && has_room && (!options_.chunks || !options_.chunks->reader)) {
    summary.kernel_symbols = writer_->sampled_kernel_symbols();
  }
  written_notes_ = SIZE_MAX;
  checkpoint(summary);
  try {
    symbols::keep_perf_maps(perfdata::Recording(path()));
  } catch (const Error& error) {
    options_.tell(fmt::format("Any perf-PID.map files stay in /tmp only: {}.", error.what()));
  }
  close();
}

void Output::close() {
  totals_.counts.samples += written_samples_;
  totals_.counts.lost += counts().lost;
  totals_.counts.throttled += counts().throttled;
  writer_.reset();
  if (!keeper_ || is_deleted(place_->file())) return;
  ++totals_.files;
  const std::string finished = path();
  place_.reset();
  keeper_->add(finished);
}

uint64_t Output::abandon() {
  if (!writer_) return 0;
  const uint64_t lost = counts().samples - written_samples_;
  totals_.unwritten += lost;
  // On a full disk, empty chunks must not push the good ones past the cap.
  if (keeper_ && written_samples_ == 0) delete_recording(path());
  close();
  return lost;
}

void Output::open_next_chunk() {
  place_.emplace(new_chunk_path(options_.output));
  open_writer();
  claim();
  state_.restate(events_.front().attr, *writer_);
  if (totals_.unwritten == reported_unwritten_) return;
  Encoder record;
  const uint64_t id = events_.front().ids.front();
  perfdata::encode_lost(record, events_.front().attr, {.id = id, .count = totals_.unwritten - reported_unwritten_},
                        {.time = now_ns(), .id = id});
  writer_->on_record(record.view());
  writer_->checkpoint();
  totals_.counts.lost -= totals_.unwritten - std::exchange(reported_unwritten_, totals_.unwritten);
}

}  // namespace jitprof::recorder
