#include "recorder/process/library_copy.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string>

namespace jitprof::recorder {
namespace {

constexpr uint64_t kPageSize = 4096;
constexpr uint64_t kMaxLibrarySize = 256 << 20;
constexpr uint64_t kMaxDynamicEntries = 1024;
/// Linkers put a segment at its file offset, or up to this many pages further on.
constexpr uint64_t kMaxShift = 16;

class LibraryCopier {
 public:
  explicit LibraryCopier(hotspot::Memory& memory) : memory_(memory) {}

  /// Whether the library whose header would be at `base` is the one with this mapping.
  bool find(uint64_t base, const perfdata::Mmap& mapping) {
    base_ = base;
    header_ = memory_.value<Elf64_Ehdr>(base);
    if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_ident[EI_CLASS] != ELFCLASS64) return false;
    segments_.resize(header_.e_phnum);
    return memory_.read(base + header_.e_phoff, segments_.data(), segments_.size() * sizeof(Elf64_Phdr)) &&
           std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
             return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
                    base + segment.p_vaddr - segment.p_offset == mapping.address - mapping.file_offset;
           });
  }

  std::vector<uint8_t> copy() {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      if (segment.p_offset > kMaxLibrarySize || segment.p_filesz > kMaxLibrarySize - segment.p_offset) return {};
      file_.resize(std::max<size_t>(file_.size(), segment.p_offset + segment.p_filesz));
      if (!memory_.read(base_ + segment.p_vaddr, file_.data() + segment.p_offset, segment.p_filesz)) return {};
    }
    if (file_.size() < sizeof(header_)) return {};
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_DYNAMIC) add_symbols(segment);
      if (segment.p_type != PT_NOTE) continue;
      add_section(".note", {.sh_type = SHT_NOTE,
                            .sh_offset = segment.p_offset,
                            .sh_size = segment.p_filesz,
                            .sh_addralign = segment.p_align});
    }
    append_section_table();
    return std::move(file_);
  }

 private:
  // glibc's loader makes the addresses among these absolute, and musl's does not.
  uint64_t dynamic_value(const Elf64_Phdr& dynamic, int64_t tag) {
    for (uint64_t i = 0; i < std::min(dynamic.p_filesz / sizeof(Elf64_Dyn), kMaxDynamicEntries); ++i) {
      const auto entry = memory_.value<Elf64_Dyn>(base_ + dynamic.p_vaddr + i * sizeof(Elf64_Dyn));
      if (entry.d_tag == tag) return entry.d_un.d_val >= base_ ? entry.d_un.d_val - base_ : entry.d_un.d_val;
    }
    return 0;
  }

  // The tables lie in the first segment, where addresses are offsets. Symbols end where another table starts.
  void add_symbols(const Elf64_Phdr& dynamic) {
    const uint64_t symbols = dynamic_value(dynamic, DT_SYMTAB);
    uint64_t end = UINT64_MAX;
    for (const int64_t tag : {DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM}) {
      if (const uint64_t next = dynamic_value(dynamic, tag); next > symbols) end = std::min(end, next);
    }
    if (end > file_.size()) return;
    add_section(".dynstr", {.sh_type = SHT_STRTAB,
                            .sh_offset = dynamic_value(dynamic, DT_STRTAB),
                            .sh_size = dynamic_value(dynamic, DT_STRSZ)});
    add_section(".dynsym", {.sh_type = SHT_DYNSYM,
                            .sh_offset = symbols,
                            .sh_size = (end - symbols) / sizeof(Elf64_Sym) * sizeof(Elf64_Sym),
                            .sh_link = static_cast<uint32_t>(sections_.size() - 1),
                            .sh_entsize = sizeof(Elf64_Sym)});
  }

  void add_section(std::string_view name, Elf64_Shdr section) {
    section.sh_name = names_.size();
    names_.append(name).push_back('\0');
    sections_.push_back(section);
  }

  void append(const void* data, size_t size) {
    file_.insert(file_.end(), static_cast<const uint8_t*>(data), static_cast<const uint8_t*>(data) + size);
  }

  // The loader maps no section table.
  void append_section_table() {
    add_section(".shstrtab", {.sh_type = SHT_STRTAB, .sh_offset = file_.size()});
    sections_.back().sh_size = names_.size();
    append(names_.data(), names_.size());
    file_.resize(align_up(file_.size(), alignof(Elf64_Shdr)));
    header_.e_entry = 0;
    header_.e_shoff = file_.size();
    header_.e_shentsize = sizeof(Elf64_Shdr);
    header_.e_shnum = sections_.size();
    header_.e_shstrndx = sections_.size() - 1;
    append(sections_.data(), sections_.size() * sizeof(Elf64_Shdr));
    std::memcpy(file_.data(), &header_, sizeof(header_));
  }

  hotspot::Memory& memory_;
  uint64_t base_ = 0;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_{1};
  std::string names_{'\0'};
  std::vector<uint8_t> file_;
};

}  // namespace

std::vector<uint8_t> copy_library(hotspot::Memory& memory, const perfdata::Mmap& mapping) {
  LibraryCopier copier(memory);
  for (uint64_t shift = 0; shift <= kMaxShift; ++shift) {
    if (copier.find(mapping.address - mapping.file_offset - shift * kPageSize, mapping)) return copier.copy();
  }
  return {};
}

}  // namespace jitprof::recorder
