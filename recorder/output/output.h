#pragma once

#include "jitdump/summary.h"
#include "perfdata/time_conversion.h"
#include "recorder/output/file_writer.h"
#include "recorder/output/live_state.h"
#include "recorder/record_options.h"

namespace jitprof::recorder {

/// The pipeline's end: one recording, or a series of chunks that each stand alone. Members throw Error.
class Output final : public Stage {
 public:
  /// Refuses at once if no recording could be made there.
  Output(const RecordOptions& options, std::vector<std::string>& notes);

  /// Before any record. `features` has what readers must know of the events.
  void begin(std::vector<perfdata::Event> events, perfdata::Features features);
  /// Takes the place of an earlier recording.
  void claim() { place_->claim(notes_); }

  const std::string& jit_folder() const { return place_->jit_folder(); }
  const std::string& path() const { return place_->path(); }

  void on_sample(uint32_t event, const perfdata::Sample& sample) override;
  void on_record(Bytes record) override;
  /// After all records up to some time.
  void end_round();
  /// Brings the file up to date, and the summary if there are new notes.
  void checkpoint(const jitdump::Summary& summary);
  /// Whether the chunk is as old or as large as it should get.
  bool is_due() const;

  /// Of the current file.
  const FileWriter::Counts& counts() const { return writer_->counts(); }
  /// Ends the current file.
  void finish(jitdump::Summary summary, std::optional<uint64_t> memory_headroom);
  void open_next_chunk();

  /// False between a failure and the next chunk, when samples are only counted.
  bool is_open() const { return writer_.has_value(); }
  /// After a failure: leaves the file as its last checkpoint had it. Returns how many samples are lost with it.
  uint64_t abandon();

  struct Totals {
    FileWriter::Counts counts;
    uint64_t files = 0;
    uint64_t unwritten = 0;
  };
  const Totals& totals() const { return totals_; }

 private:
  void open_writer();
  void close();

  const RecordOptions& options_;
  std::vector<std::string>& notes_;
  std::vector<perfdata::Event> events_;
  perfdata::Features features_;
  std::optional<ChunkKeeper> keeper_;
  LiveState state_;
  std::optional<OutputPlace> place_;
  std::optional<FileWriter> writer_;
  perfdata::CounterReading counter_at_start_;
  uint64_t written_samples_ = 0;
  size_t written_notes_ = SIZE_MAX;
  uint64_t reported_unwritten_ = 0;
  Totals totals_;
};

}  // namespace jitprof::recorder
