#pragma once

#include "perfdata/records.h"
#include "symbols/elf_file.h"

namespace jitprof::recorder {

/// The ELF file behind a mapping that the kernel has just reported; nullopt if its path now leads to another.
std::optional<symbols::ElfFile> open_mapped_file(const perfdata::Mmap& mapping);

}  // namespace jitprof::recorder
