#pragma once

#include <string>
#include <unordered_map>

#include "perfdata/records.h"

namespace jitprof::recorder {

inline constexpr size_t kKernelNameSize = 15;

/// A new Java thread gives the kernel its name, cut to 15 bytes, just after the agent has reported the whole one.
class ShortNameFilter {
 public:
  /// Whether the record would replace a whole name with its start. Takes every record but samples, in time order.
  bool drops(Bytes record) {
    const uint32_t type = perfdata::header_of(record).type;
    if (type == PERF_RECORD_EXIT) starts_.erase(perfdata::decode_task(record).value().tid);
    if (type != PERF_RECORD_COMM) return false;
    const perfdata::Comm comm = perfdata::decode_comm(record).value();
    const auto previous = starts_.extract(comm.tid);
    if (comm.name.size() > kKernelNameSize) starts_.emplace(comm.tid, comm.name.substr(0, kKernelNameSize));
    return !comm.exec && previous && previous.mapped() == comm.name;
  }

 private:
  std::unordered_map<uint32_t, std::string> starts_;
};

}  // namespace jitprof::recorder
