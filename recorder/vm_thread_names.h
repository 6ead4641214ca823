#pragma once

#include <array>

#include "perfdata/record_encoder.h"
#include "recorder/short_name_filter.h"

namespace jitprof::recorder {

/// HotSpot hides its own threads from agents, so only the kernel's first 15 bytes of their names are reported.
/// Returns the record with the rest of such a name, but for a number at its end. It then lies in `space`.
inline Bytes with_whole_vm_thread_name(Bytes record, const perf_event_attr& attr, Encoder& space) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"C1 CompilerThread", "C2 CompilerThread", "Monitor Deflation Thread",
                                       "StringDedupThread", "VM Periodic Task Thread"});
  if (perfdata::header_of(record).type != PERF_RECORD_COMM) return record;
  perfdata::Comm comm = perfdata::decode_comm(record).value();
  for (const std::string_view name : kNames) {
    if (comm.name != name.substr(0, kKernelNameSize)) continue;
    comm.name = name;
    space.clear();
    perfdata::encode_comm(space, attr, comm, perfdata::decode_sample_id(record, attr).value());
    return space.view();
  }
  return record;
}

}  // namespace jitprof::recorder
