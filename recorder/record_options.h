#pragma once

#include "recorder/chunk_keeper.h"
#include "recorder/event_spec.h"

namespace jitprof::recorder {

enum class AgentUse : uint8_t {
  kAuto,  ///< in the JVMs that the command starts; in running ones where that is needed, or costs nothing
  kAlways,
  kNever,
};

struct RecordOptions {
  std::string output;
  std::vector<EventSpec> events;
  Sampling sampling;
  Scope scope;
  AgentUse agent = AgentUse::kAuto;
  int compression_level = 0;
  /// The command runs on after it.
  std::optional<uint64_t> duration_ns;
  std::optional<ChunkOptions> chunks;
  /// May be empty unless it is the scope.
  std::vector<std::string> command;
  Tell tell;
};

}  // namespace jitprof::recorder
