#pragma once

#include <map>

#include "hotspot/method_reader.h"
#include "jitdump/code_writer.h"
#include "recorder/dump_files.h"
#include "recorder/stream.h"

namespace jitprof::recorder {

/// What the definitions of all processes share.
struct DefinitionContext {
  std::string jit_folder;
  perf_event_attr attr;
  /// Takes each dump's marker.
  Stage& next;
  uint64_t next_address = jitdump::kReservedStart + kMarkerSize;
  /// Of the sample that is being walked.
  uint64_t time = 0;
};

/// Gives reserved addresses to one process's frames that have no machine code, and defines them in a dump of the
/// recorder's own. Each position has two bytes, so that it reads the same as a leaf and as a return address.
class FrameDefinitions {
 public:
  FrameDefinitions(DefinitionContext& context, uint32_t pid) : context_(context), pid_(pid) {}

  /// The address of a frame such as "[incomplete: CAUSE]".
  uint64_t marker(std::string_view name);

  /// The address of the method's first bytecode. Equal methods get the same one.
  uint64_t method(const hotspot::MethodFacts& facts);
  static uint64_t at_bci(uint64_t method_address, uint64_t bci) { return method_address + 2 * bci; }

  /// Before the samples that use them reach the disk. Throws Error.
  void flush();

 private:
  jitdump::CodeWriter& writer();
  uint64_t define(jitdump::CodeDescription code, size_t positions);

  DefinitionContext& context_;
  uint32_t pid_;
  DumpFiles files_;
  std::optional<jitdump::CodeWriter> writer_;
  std::map<std::string, uint64_t, std::less<>> markers_;
  /// By a 128-bit hash of the facts.
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> methods_;
};

}  // namespace jitprof::recorder
