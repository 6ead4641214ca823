#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jitdump/framing.h"

namespace jitprof::jitdump {

/// A load with the records that came before it and belong to it.
struct LoadedCode : CodeLoad {
  Bytes encoded_rows;  ///< for Dump::rows_of
  std::optional<UnwindingInfo> unwinding;
};

/// An index of a dump. Names and code point into the bytes that were parsed.
struct Dump {
  DumpHeader header;
  std::endian order = std::endian::native;
  std::vector<LoadedCode> loads;
  std::vector<CodeMove> moves;
  uint64_t row_bias = 0;  ///< what the writer added to each row's address, and rows_of() takes off
  bool closed = false;
  Ending ending = Ending::kWhole;

  /// Decoded on demand: rows are most of a dump, and few pieces of code are ever sampled.
  std::vector<LineRow> rows_of(const LoadedCode& load) const;
};

uint64_t find_row_bias(const Dump& dump);

/// Throws Error, naming `path`, if this is no dump. A file cut anywhere, even in its header, is not an error.
/// `before_record` lets the owner of a large mapping give back the pages that were read.
Dump parse_dump(Bytes file, const std::string& path, const std::function<void()>& before_record = [] {});

/// The PID of a path that ends in "jit-PID.dump", which is how perf recognizes a dump's marker mapping.
std::optional<uint32_t> pid_of_dump_path(std::string_view path);

std::string dump_name(uint32_t pid);
std::string side_path_of(std::string_view dump_path);

}  // namespace jitprof::jitdump
