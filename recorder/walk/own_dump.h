#pragma once

#include <map>

#include "hotspot/method_reader.h"
#include "jitdump/code_writer.h"
#include "recorder/output/dump_files.h"
#include "recorder/stream.h"

namespace jitprof::recorder {

/// What the dumps that the recorder writes for all processes share.
struct DefinitionContext {
  std::string jit_folder;
  perf_event_attr attr;
  /// Takes each dump's marker.
  Stage& next;
  uint64_t next_address = jitdump::kReservedStart + kMarkerSize;
  /// Of the sample that is being walked.
  uint64_t time = 0;
  /// The time of the latest sample with a frame that was freed before it could be named.
  uint64_t too_late_at = 0;
};

/// A dump and side file that the recorder writes for one process, as samples need them. All members throw Error.
class OwnDump {
 public:
  /// The files are made on first use.
  OwnDump(DefinitionContext& context, uint32_t pid, std::string_view subfolder, uint64_t first_index)
      : context_(&context), pid_(pid), subfolder_(subfolder), first_index_(first_index) {}

  /// Equal methods get the same number.
  uint32_t number_of(const hotspot::MethodFacts& facts);
  /// The code is dated just before the sample that is being walked.
  void add(jitdump::CodeDescription code);

  /// Before the samples that need it reach the disk.
  void flush();
  /// Drops all, so that the next use makes new files in the context's folder.
  void restart() { *this = OwnDump(*context_, pid_, subfolder_, first_index_); }

 private:
  jitdump::CodeWriter& writer();

  DefinitionContext* context_;
  uint32_t pid_;
  std::string_view subfolder_;
  uint64_t first_index_;
  CreatedDump files_;
  std::optional<jitdump::CodeWriter> writer_;
  /// By a 128-bit hash of the facts.
  std::map<std::pair<uint64_t, uint64_t>, uint32_t> methods_;
};

}  // namespace jitprof::recorder
