#pragma once

#include <cstdlib>

#include "symbols/elf_file.h"

namespace jitprof::symbols {

/// Unpacks a file's compressed DWARF before libdw sees it, and hides the part that lines and inlined calls do not need.
/// libdw would unpack all with zlib, which takes 1.5 s for libjvm.so. The sections are valid as long as this object.
class DwarfSections {
 public:
  explicit DwarfSections(const ElfFile& file);

 private:
  bool unpack(Elf_Scn* section);

  size_t header_size_;  ///< of a compressed section
  std::vector<std::unique_ptr<void, decltype(&std::free)>> contents_;
};

}  // namespace jitprof::symbols
