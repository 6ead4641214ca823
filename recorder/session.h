#pragma once

#include <optional>

#include "recorder/event_spec.h"
#include "recorder/file_writer.h"

namespace jitprof::recorder {

struct RecordOptions {
  std::string output;
  std::vector<EventSpec> events;
  Sampling sampling;
  int compression_level = 0;
  /// The command runs on after it.
  std::optional<uint64_t> duration_ns;
  std::vector<std::string> command;
};

struct Outcome {
  int command_status = 0;
  FileWriter::Counts counts;
  std::vector<std::string> notes;
};

/// Runs the command to its end and records it. Throws Error, but never while the command still runs.
Outcome record_command(const RecordOptions& options);

}  // namespace jitprof::recorder
