#pragma once

#include <linux/perf_event.h>

#include <string>

#include "base/encoder.h"
#include "jitdump/dump_files.h"

namespace jitprof::recorder {

struct CreatedDump : jitdump::DumpFiles {
  std::string dump_path;
};

/// Makes jit-PID.dump and its side file in a subfolder of `jit_folder`, which may be "". perf finds a dump by its name,
/// so after an earlier process or exec with that pid, the subfolder's name gets a number. Throws Error.
CreatedDump create_dump_files(const std::string& jit_folder, std::string_view subfolder, uint32_t pid);

/// The mapping by which readers learn of a dump. Nothing is really mapped, so its folder may be mounted noexec.
void encode_marker(Encoder& out, const perf_event_attr& attr, uint32_t pid, uint64_t time,
                   const std::string& dump_path);

inline constexpr uint64_t kMarkerSize = 4096;

}  // namespace jitprof::recorder
