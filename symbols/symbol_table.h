#pragma once

#include <deque>

#include "symbols/elf_file.h"

namespace jitprof::symbols {

/// The functions of an ELF file by address. The files must outlive it.
class SymbolTable {
 public:
  /// Takes .symtab, .dynsym and the PLT from `file`, and .symtab from `debug_file` if that is not null.
  SymbolTable(const ElfFile& file, const ElfFile* debug_file);

  struct Function {
    std::string_view name;  ///< as the file spells it; empty if no function holds the address
    uint64_t start = 0;
    uint64_t end = 0;
  };
  Function find(uint64_t address) const;

 private:
  struct Symbol {
    uint64_t start;
    uint64_t end;
    const char* name;
    bool is_sized;  ///< if not, it ends at the next symbol or with its section
    bool is_local;
  };

  void add_symbols(const ElfFile& file, std::string_view section_name);
  void add_plt_entries(const ElfFile& file);

  std::vector<Symbol> symbols_;   ///< by start
  std::vector<uint64_t> starts_;  ///< theirs, so that a search stays in the cache
  std::deque<std::string> plt_names_;
};

}  // namespace jitprof::symbols
