#pragma once

// Which fields `script` prints for which event, by the rules of perf's -F.

#include <array>
#include <string>
#include <vector>

#include "perfdata/metadata.h"

namespace jitprof::report {

namespace field {
enum : uint32_t {
  kComm = 1 << 0,
  kPid = 1 << 1,
  kTid = 1 << 2,
  kTime = 1 << 3,
  kCpu = 1 << 4,
  kPeriod = 1 << 5,
  kEvent = 1 << 6,
  kIp = 1 << 7,
  kSym = 1 << 8,
  kSymOff = 1 << 9,
  kDso = 1 << 10,
  kAddr = 1 << 11,
  kSrcLine = 1 << 12,
  kInsn = 1 << 13,
  kInsnLen = 1 << 14,
  kBrStack = 1 << 15,
  kBrStackSym = 1 << 16,
  kBrStackOff = 1 << 17,
  kTrace = 1 << 18,
};
}  // namespace field

using Fields = uint32_t;

/// Their names, with commas.
std::string all_script_fields();

class FieldChoice {
 public:
  /// Takes the value of each -F, in order. Throws Error.
  explicit FieldChoice(const std::vector<std::string>& lists);

  /// Leaves out the default fields that the event's samples lack. Throws Error if they lack one that was asked
  /// of all events.
  Fields fields_of(const perfdata::Event& event, bool shows_stacks) const;

 private:
  struct OfType {
    Fields fields = 0;
    Fields asked_for = 0;
    bool is_default = true;
  };

  void apply(std::string_view list);

  /// By PERF_TYPE_*. The last is for all others.
  std::array<OfType, PERF_TYPE_MAX + 1> types_;
};

}  // namespace jitprof::report
