#pragma once

#include <memory>

#include "profile/load.h"

struct tep_handle;

namespace jitprof::report {

/// Prints a tracepoint's fields as the kernel's format for it says.
class TraceFields {
 public:
  explicit TraceFields(const perfdata::Recording& recording);
  TraceFields(const TraceFields&) = delete;
  TraceFields& operator=(const TraceFields&) = delete;
  ~TraceFields();

  /// False, with nothing added, if the recording has no sound format for the sample's event.
  bool append(const profile::RecordedSample& recorded, std::string& out);

 private:
  static char* name_function(void* self, unsigned long long* address, char** module);

  tep_handle* formats_;
  std::vector<bool> is_sound_;  ///< by event
  std::vector<uint8_t> padded_;
  const profile::RecordedSample* current_ = nullptr;
  std::string function_;
};

}  // namespace jitprof::report
