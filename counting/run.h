#pragma once

#include <functional>

#include "counting/count.h"
#include "recorder/events/event_spec.h"

namespace jitprof::counting {

struct RunOptions {
  std::vector<recorder::EventSpec> events;
  recorder::Scope scope;
  /// With none, counting ends on a signal or when the scope's tasks have ended.
  std::vector<std::string> command;
  /// These two end the command with SIGTERM.
  std::optional<uint64_t> timeout_ns;
  std::optional<uint64_t> interval_count;
  std::optional<uint64_t> interval_ns;
  /// Tells apart the threads of JVMs that the command starts. Each new thread then gets counters for each CPU.
  bool splits_command = false;
};

struct RunOutcome {
  int status = 0;
  bool was_interrupted = false;
  std::vector<std::string> notes;
};

/// Gets the events as they were opened, and the reading of each interval or else of the whole run.
using ReadingListener = std::function<void(const std::vector<recorder::EventSpec>& events, const Reading& reading)>;

/// Throws Error, or CommandError if the command cannot be started.
RunOutcome count_one_run(const RunOptions& options, const ReadingListener& listener);

}  // namespace jitprof::counting
