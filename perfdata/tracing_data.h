#pragma once

// The feature that says how tracepoints lay out their fields. It holds files of tracefs, as trace-cmd.dat(5) does.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace jitprof::perfdata {

struct TracingData {
  std::endian order = std::endian::native;
  uint8_t long_size = sizeof(long);
  uint32_t page_size = 0;
  std::string header_page;
  std::string header_event;
  /// The tracepoints' `format` files, by subsystem.
  std::map<std::string, std::vector<std::string>> formats;
  /// The kernel's constant strings, by address.
  std::string printk_formats;
};

std::vector<uint8_t> encode_tracing_data(const TracingData& data);
/// Nullopt if it is damaged.
std::optional<TracingData> decode_tracing_data(Bytes content);

}  // namespace jitprof::perfdata
