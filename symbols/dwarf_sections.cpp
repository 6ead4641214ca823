#include "symbols/dwarf_sections.h"

#include <gelf.h>
#include <libdeflate.h>

namespace jitprof::symbols {
namespace {

/// No deflate stream expands further.
constexpr uint64_t kMaxExpansion = 1032;

}  // namespace

DwarfSections::DwarfSections(const ElfFile& file) : header_size_(gelf_fsize(file.get(), ELF_T_CHDR, 1, EV_CURRENT)) {
  for (const std::string_view name : {".debug_info", ".debug_abbrev", ".debug_line", ".debug_str", ".debug_rnglists",
                                      ".debug_ranges", ".debug_loclists", ".debug_loc"}) {
    Elf_Scn* section = file.section(name);
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_COMPRESSED) == 0) continue;
    if (name.starts_with(".debug_loc")) {
      header.sh_type = SHT_NOBITS;
    } else if (!unpack(section)) {
      continue;
    }
    header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
    gelf_update_shdr(section, &header);
  }
}

// What fails here is left to libdw.
bool DwarfSections::unpack(Elf_Scn* section) {
  GElf_Chdr about;
  Elf_Data* data = elf_getdata(section, nullptr);
  Elf_Data* raw = elf_rawdata(section, nullptr);
  if (data == nullptr || raw == nullptr || gelf_getchdr(section, &about) == nullptr ||
      about.ch_type != ELFCOMPRESS_ZLIB || about.ch_size / kMaxExpansion > raw->d_size) {
    return false;
  }
  void* content = contents_.emplace_back(std::malloc(about.ch_size), std::free).get();
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (content == nullptr || inflater == nullptr) return false;
  const Bytes packed = Bytes(static_cast<const uint8_t*>(raw->d_buf), raw->d_size).subspan(header_size_);
  if (libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), content, about.ch_size, nullptr) !=
      LIBDEFLATE_SUCCESS) {
    return false;
  }
  // Versions of libdw differ in which of the two they ask for.
  for (Elf_Data* view : {data, raw}) {
    view->d_buf = content;
    view->d_size = about.ch_size;
    view->d_type = ELF_T_BYTE;
  }
  return true;
}

}  // namespace jitprof::symbols
