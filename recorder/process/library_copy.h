#pragma once

#include <vector>

#include "hotspot/memory.h"
#include "perfdata/records.h"

namespace jitprof::recorder {

/// An ELF file with the unwind table and exported symbols of the library whose code is in `mapping`, rebuilt from the
/// process's memory; empty if there is none. It has only what the process cannot write to, so none of its data.
std::vector<uint8_t> copy_library(hotspot::Memory& memory, const perfdata::Mmap& mapping);

}  // namespace jitprof::recorder
