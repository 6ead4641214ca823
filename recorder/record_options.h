#pragma once

#include <algorithm>

#include "perfdata/own_events.h"
#include "recorder/events/event_spec.h"
#include "recorder/output/chunk_keeper.h"

namespace jitprof::recorder {

enum class AgentUse : uint8_t {
  kAuto,  ///< in the JVMs that the command starts; in running ones where that is needed, or costs nothing
  kAlways,
  kNever,
};

struct RecordOptions {
  std::string output;
  /// The kernel's. May be empty if there are own events.
  std::vector<EventSpec> events;
  std::vector<perfdata::OwnEvent> own_events;
  /// The mean bytes between two samples of alloc or live. This is the JVM's own default.
  uint32_t alloc_interval = 512 << 10;
  /// Shorter waits for a lock are left out.
  uint64_t lock_threshold_ns = 0;
  Sampling sampling;
  Scope scope;
  AgentUse agent = AgentUse::kAuto;
  int compression_level = 0;
  /// Otherwise kernel frames have names only on this machine, until it boots again.
  bool keeps_kernel_symbols = true;
  /// The command runs on after it.
  std::optional<uint64_t> duration_ns;
  std::optional<ChunkOptions> chunks;
  /// May be empty unless it is the scope.
  std::vector<std::string> command;
  Tell tell;

  bool has(perfdata::OwnEvent event) const { return std::ranges::count(own_events, event) != 0; }
};

}  // namespace jitprof::recorder
