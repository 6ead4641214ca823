#pragma once

#include <string>
#include <unordered_map>

#include "recorder/stream.h"
#include "symbols/address_map.h"

namespace jitprof::recorder {

/// Remembers the threads and mappings that the records so far have left alive, so that a new chunk can open with them.
class LiveState {
 public:
  void on_record(Bytes record);
  /// As records from before the recording, with the trailer that `attr` asks for.
  void restate(const perf_event_attr& attr, Stage& stage);

 private:
  struct Process {
    std::map<uint32_t, std::string> thread_names;
    /// Each range has the record that mapped it.
    symbols::AddressMap<std::string> mappings;
    bool was_gone = false;
  };

  void fork(const perfdata::Task& task);

  std::unordered_map<uint32_t, Process> processes_;
};

}  // namespace jitprof::recorder
