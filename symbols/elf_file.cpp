#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/stat.h>

namespace jitprof::symbols {

std::optional<ElfFile> ElfFile::open(const std::string& path, Access access) {
  // A recording may name a device or a FIFO, where opening alone has effects.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  elf_version(EV_CURRENT);
  ElfFile file;
  const Elf_Cmd command = access == Access::kMapped ? ELF_C_READ_MMAP : ELF_C_READ;
  if (!descriptor || !file.adopt(elf_begin(descriptor.get(), command, nullptr))) return std::nullopt;
  if (access == Access::kMapped) {
    elf_cntl(file.get(), ELF_C_FDREAD);
  } else {
    file.descriptor_ = std::move(descriptor);
  }
  return file;
}

std::optional<ElfFile> ElfFile::open_vdso() {
  const auto* start = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (start == nullptr) return std::nullopt;
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(start);
  ElfFile file;
  // The section headers come last. libelf wants memory that it may write to.
  file.copy_.assign(start, start + header->e_shoff + header->e_shnum * header->e_shentsize);
  elf_version(EV_CURRENT);
  if (!file.adopt(elf_memory(file.copy_.data(), file.copy_.size()))) return std::nullopt;
  return file;
}

bool ElfFile::adopt(Elf* elf) {
  elf_.reset(elf);
  size_t count = 0;
  if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count) != 0) return false;
  GElf_Phdr segment;
  for (size_t i = 0; i < count && gelf_getphdr(elf, static_cast<int>(i), &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD) segments_.push_back({segment.p_offset, segment.p_filesz, segment.p_vaddr});
  }
  return true;
}

Bytes ElfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(get(), &id);
  return size > 0 ? Bytes(static_cast<const uint8_t*>(id), size) : Bytes();
}

std::optional<uint64_t> ElfFile::address_of(uint64_t file_offset) const {
  for (const Segment& segment : segments_) {
    if (file_offset - segment.offset < segment.size) return file_offset - segment.offset + segment.address;
  }
  return std::nullopt;
}

std::optional<uint64_t> ElfFile::exported_symbol(std::string_view name) const { return symbol_in(".dynsym", name); }

std::optional<uint64_t> ElfFile::local_symbol(std::string_view name) const { return symbol_in(".symtab", name); }

std::optional<uint64_t> ElfFile::symbol_in(std::string_view table_name, std::string_view name) const {
  Elf_Scn* table = section(table_name);
  GElf_Shdr header;
  if (gelf_getshdr(table, &header) == nullptr) return std::nullopt;
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(elf_getdata(table, nullptr), index, &symbol) != nullptr; ++index) {
    const char* found = elf_strptr(get(), header.sh_link, symbol.st_name);
    if (found != nullptr && name == found && symbol.st_shndx != SHN_UNDEF) return symbol.st_value;
  }
  return std::nullopt;
}

Elf_Scn* ElfFile::section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(get(), &names) != 0) return nullptr;
  GElf_Shdr header;
  for (Elf_Scn* at = nullptr; (at = elf_nextscn(get(), at)) != nullptr && gelf_getshdr(at, &header) != nullptr;) {
    const char* found = elf_strptr(get(), names, header.sh_name);
    if (found != nullptr && name == found) return at;
  }
  return nullptr;
}

}  // namespace jitprof::symbols
