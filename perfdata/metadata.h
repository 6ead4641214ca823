#pragma once

// What a recording holds beside its records.

#include <map>
#include <string>
#include <vector>

#include "perfdata/records.h"

namespace jitprof::perfdata {

struct Event {
  perf_event_attr attr{};     ///< in the host's byte order
  std::vector<uint64_t> ids;  ///< one for each descriptor that was opened
  std::string name;           ///< "cpu-clock:u"; the reader derives it from the attr if the file has none
  /// The attr's bytes past the first 128, as the file has them, unless all are zero.
  std::vector<uint8_t> attr_extension;
};

/// The bits of the header's feature map, as in perf's util/header.h.
enum FeatureId : uint32_t {
  kTracingDataFeature = 1,
  kBuildIdFeature = 2,
  kHostnameFeature = 3,
  kOsReleaseFeature = 4,
  kVersionFeature = 5,
  kArchFeature = 6,
  kCpuCountFeature = 7,
  kCommandLineFeature = 11,
  kEventDescFeature = 12,
  kBranchStackFeature = 15,
  kAuxTraceFeature = 18,
  kStatFeature = 19,
  kClockIdFeature = 23,
  kDirFormatFeature = 24,
  kCompressedFeature = 27,
  kClockDataFeature = 29,
  kFeatureLimit = 256,
};

struct FileBuildId {
  std::string path;
  BuildId id;  ///< old perf gives no size, so a shorter id has 20 bytes and ends in zeros
  uint16_t cpu_mode = PERF_RECORD_MISC_USER;
  uint32_t machine_pid = kKernelPid;  ///< another value names a guest
};

struct CpuCount {
  uint32_t available = 0;
  uint32_t online = 0;
};

/// One moment on both the wall clock and the recording's clock.
struct ClockData {
  uint32_t clock_id = 0;
  uint64_t wall_ns = 0;
  uint64_t clock_ns = 0;
};

/// An empty member is a feature that the file does not have.
struct Features {
  std::string hostname;
  std::string os_release;
  std::string version;  ///< of the program that recorded
  std::string arch;     ///< as `uname -m` prints it
  std::optional<CpuCount> cpus;
  std::vector<std::string> command_line;
  std::vector<FileBuildId> build_ids;
  std::optional<uint64_t> clock_resolution_ns;  ///< perf's CLOCKID feature; the clock itself is in the attr
  std::optional<ClockData> clock_data;
  /// All others by FeatureId, in the file's byte order. Event names and compression are the reader's and writer's.
  std::map<uint32_t, std::vector<uint8_t>> raw;
};

struct Metadata {
  std::endian order = std::endian::native;
  std::vector<Event> events;
  Features features;
};

}  // namespace jitprof::perfdata
