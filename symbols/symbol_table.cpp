#include "symbols/symbol_table.h"

#include <gelf.h>

#include <algorithm>
#include <map>

#include "base/cursor.h"

namespace jitprof::symbols {
namespace {

struct Section {
  GElf_Shdr header{};
  Elf_Data* data = nullptr;  ///< null if the section is missing or has no content

  explicit Section(Elf_Scn* section) {
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type != SHT_NOBITS) data = elf_getdata(section, nullptr);
  }
};

/// The name of the function whose address the loader puts in each slot of the global offset table.
std::map<uint64_t, const char*> imports_by_slot(const ElfFile& file) {
  std::map<uint64_t, const char*> imports;
  const Section symbols(file.section(".dynsym"));
  for (const char* name : {".rela.plt", ".rela.dyn"}) {
    const Section relocations(file.section(name));
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(relocations.data, i, &relocation) != nullptr; ++i) {
      const uint32_t type = GELF_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      if (gelf_getsym(symbols.data, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) == nullptr) continue;
      if (const char* import = elf_strptr(file.get(), symbols.header.sh_link, symbol.st_name)) {
        imports[relocation.r_offset] = import;
      }
    }
  }
  return imports;
}

/// The slot that a PLT entry jumps through, or 0. Entries and relocations need not be in the same order.
uint64_t slot_of_plt_entry(Bytes entry, uint64_t address) {
  constexpr std::string_view kIndirectJump = "\xFF\x25";
  const size_t jump = text_of(entry).find(kIndirectJump);
  if (jump == std::string_view::npos) return 0;
  Cursor in(entry, std::endian::little);
  in.skip(jump + kIndirectJump.size());
  const auto displacement = in.read<int32_t>();
  return address + in.position() + displacement;
}

}  // namespace

SymbolTable::SymbolTable(const ElfFile& file, const ElfFile* debug_file) {
  add_symbols(debug_file != nullptr && file.section(".symtab") == nullptr ? *debug_file : file, ".symtab");
  if (symbols_.empty()) add_symbols(file, ".dynsym");
  add_plt_entries(file);
  // A symbol table has long runs that are in order, on which a merge sort is faster.
  std::ranges::stable_sort(symbols_, {}, &Symbol::start);
  starts_.reserve(symbols_.size());
  for (const Symbol& symbol : symbols_) starts_.push_back(symbol.start);
}

void SymbolTable::add_symbols(const ElfFile& file, std::string_view section_name) {
  const Section table(file.section(section_name));
  GElf_Ehdr header;
  const bool has_thumb_bit = gelf_getehdr(file.get(), &header) != nullptr && header.e_machine == EM_ARM;
  if (table.data != nullptr) symbols_.reserve(table.data->d_size / sizeof(Elf64_Sym));
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(table.data, i, &symbol) != nullptr; ++i) {
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)) continue;
    const char* name = elf_strptr(file.get(), table.header.sh_link, symbol.st_name);
    // Arm marks the starts of code and data with "$x" and "$d".
    if (name == nullptr || *name == '\0' || (type == STT_NOTYPE && *name == '$')) continue;
    const uint64_t start = has_thumb_bit ? symbol.st_value & ~uint64_t{1} : symbol.st_value;
    uint64_t end = start + symbol.st_size;
    if (symbol.st_size == 0) {
      // Assembly often gives no size. The next symbol marks its end only in a table that has them all.
      GElf_Shdr home;
      if (table.header.sh_type != SHT_SYMTAB) continue;
      if (gelf_getshdr(elf_getscn(file.get(), symbol.st_shndx), &home) == nullptr) continue;
      if ((home.sh_flags & SHF_EXECINSTR) == 0) continue;
      end = home.sh_addr + home.sh_size;
    }
    symbols_.push_back({start, end, name, symbol.st_size != 0, GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
  }
}

void SymbolTable::add_plt_entries(const ElfFile& file) {
  GElf_Ehdr header;
  if (gelf_getehdr(file.get(), &header) == nullptr || header.e_machine != EM_X86_64) return;
  const std::map<uint64_t, const char*> imports = imports_by_slot(file);
  for (const char* name : {".plt", ".plt.sec", ".plt.got"}) {
    const Section plt(file.section(name));
    if (plt.data == nullptr) continue;
    const uint64_t entry_size = plt.header.sh_entsize == 8 ? 8 : 16;
    for (Cursor in({static_cast<const uint8_t*>(plt.data->d_buf), plt.data->d_size}); in.remaining() >= entry_size;) {
      const uint64_t start = plt.header.sh_addr + in.position();
      const auto import = imports.find(slot_of_plt_entry(in.bytes(entry_size), start));
      plt_names_.push_back(import == imports.end() ? "[plt]" : import->second + std::string("@plt"));
      symbols_.push_back({start, start + entry_size, plt_names_.back().c_str(), true, false});
    }
  }
}

SymbolTable::Function SymbolTable::find(uint64_t address) const {
  // Of several names for one function, the one that a programmer would call it by.
  const auto rank = [](const Symbol& symbol) {
    const std::string_view name = symbol.name;
    return std::tuple(!symbol.is_sized, symbol.is_local, name.find_first_not_of('_'), name.size(), name);
  };
  const auto after = symbols_.begin() + (std::ranges::upper_bound(starts_, address) - starts_.begin());
  const Symbol* best = nullptr;
  for (auto at = after; at != symbols_.begin();) {
    const Symbol& symbol = *--at;
    if (symbol.start != after[-1].start) {
      // A label can lie inside a function.
      if (best != nullptr && best->is_sized) break;
      if (!symbol.is_sized) continue;
      if (address >= symbol.end) break;
    }
    if (address < symbol.end && (best == nullptr || rank(symbol) < rank(*best))) best = &symbol;
  }
  if (best == nullptr) return {};
  const std::string_view name = best->name;
  const std::string_view suffix = name.substr(std::min(name.find('@'), name.size()));
  const bool has_version = (suffix.starts_with("@@") || suffix.starts_with("@GLIBC")) && !suffix.ends_with("@plt");
  return {name.substr(0, name.size() - (has_version ? suffix.size() : 0)), best->start,
          best->is_sized || after == symbols_.end() ? best->end : std::min(best->end, after->start)};
}

}  // namespace jitprof::symbols
