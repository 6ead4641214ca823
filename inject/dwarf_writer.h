#pragma once

#include "base/encoder.h"
#include "inject/debug_info.h"

namespace jitprof::inject {

/// The one function of an image.
struct DwarfFunction {
  std::string_view name;
  uint64_t address = 0;
  uint32_t size = 0;
  uint8_t address_size = 8;
};

struct DwarfSection {
  std::string_view name;
  Encoder content;
};

/// DWARF 4, which every reader in use knows. No sections if `info` has no rows.
std::vector<DwarfSection> write_dwarf(const DwarfFunction& function, const DebugInfo& info, std::endian order);

}  // namespace jitprof::inject
