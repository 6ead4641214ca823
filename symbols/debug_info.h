#pragma once

#include <elfutils/libdw.h>

#include "symbols/address_map.h"
#include "symbols/dwarf_sections.h"

namespace jitprof::symbols {

/// All the bytes of the file.
Bytes content_of(const ElfFile& file);

std::string hex_of(Bytes build_id);

/// A copy of a separate debug file that has only its symbols and notes. Throws Error.
std::string without_dwarf(const ElfFile& debug_file);

/// The separate debug file of the ELF file at `path`, beside it, by its build id or by its debug link.
/// Only local files are tried.
std::optional<ElfFile> open_debug_file(const ElfFile& file, const std::string& path);

struct SourcePosition {
  std::string_view inlined_function;  ///< maybe mangled; empty in the function that holds the code
  std::string_view file;
  uint32_t line = 0;
};

/// Lines and inlined calls from a file's DWARF. The file must outlive it.
class DebugInfo {
 public:
  explicit DebugInfo(const ElfFile& file);

  /// Innermost first. The last one is in the function that holds the code, and is there even if nothing is known.
  std::vector<SourcePosition> positions_at(uint64_t address);

 private:
  struct Unit {
    Dwarf_Die die;
    std::optional<AddressMap<Dwarf_Die>> functions;  ///< indexed when first needed
  };

  DwarfSections sections_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  std::vector<Unit> units_;
  AddressMap<size_t> unit_at_;
};

}  // namespace jitprof::symbols
