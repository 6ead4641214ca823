#pragma once

// The records of a jitdump file, as Linux's tools/perf/Documentation/jitdump-specification.txt defines them.

#include <elf.h>

#include "base/bytes.h"
#include "base/host.h"

namespace jitprof::jitdump {

inline constexpr uint32_t kDumpMagic = 0x4A695444;
inline constexpr uint32_t kDumpVersion = 1;
inline constexpr uint32_t kDumpHeaderSize = 40;
/// Type, size and time open every record, in dumps and side files alike.
inline constexpr uint32_t kRecordPrefixSize = 16;
/// Header flag: times are the CPU's counter, not CLOCK_MONOTONIC.
inline constexpr uint64_t kArchTimestamps = 1;

enum class DumpRecordType : uint32_t { kLoad = 0, kMove = 1, kDebugInfo = 2, kClose = 3, kUnwindingInfo = 4 };

struct DumpHeader {
  uint32_t elf_machine = kHostMachine;
  uint32_t pid = 0;
  uint64_t time = 0;
  uint64_t flags = 0;
};

struct CodeLoad {
  uint64_t time = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t address = 0;
  uint64_t index = 0;
  std::string_view name;
  Bytes code;
};

struct CodeMove {
  uint64_t time = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t old_address = 0;
  uint64_t new_address = 0;
  uint64_t size = 0;
  uint64_t index = 0;
};

/// Describes the code from `address` up to the next row.
struct LineRow {
  uint64_t address = 0;
  uint32_t line = 0;
  uint32_t discriminator = 0;
  std::string_view file;
};

struct UnwindingInfo {
  uint64_t time = 0;
  uint64_t eh_frame_header_size = 0;
  uint64_t mapped_size = 0;
  Bytes data;
};

}  // namespace jitprof::jitdump
