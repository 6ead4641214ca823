#include "inject/elf_builder.h"

#include <stdexcept>

namespace jitprof::inject {
namespace {

constexpr uint64_t kPageSize = 0x1000;
constexpr uint32_t kPowerPcLittleEndianAbi = 2;

struct Layout32 {
  using Header = Elf32_Ehdr;
  using Segment = Elf32_Phdr;
  using Section = Elf32_Shdr;
  using Symbol = Elf32_Sym;
  static constexpr uint8_t kClass = ELFCLASS32;
  static constexpr auto kTranslate = elf32_xlatetof;
};

struct Layout64 {
  using Header = Elf64_Ehdr;
  using Segment = Elf64_Phdr;
  using Section = Elf64_Shdr;
  using Symbol = Elf64_Sym;
  static constexpr uint8_t kClass = ELFCLASS64;
  static constexpr auto kTranslate = elf64_xlatetof;
};

uint8_t encoding_of(std::endian order) { return order == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB; }

/// Appends a structure in the file's representation.
template <typename Layout, typename Structure>
void translate(Encoder& out, Elf_Type type, Structure structure) {
  Elf_Data data{.d_buf = &structure, .d_type = type, .d_version = EV_CURRENT, .d_size = sizeof(structure)};
  if (Layout::kTranslate(&data, &data, encoding_of(out.order())) == nullptr) throw std::runtime_error(elf_errmsg(-1));
  out.bytes({reinterpret_cast<const uint8_t*>(&structure), sizeof(structure)});
}

template <typename Layout>
void write_segment(Encoder& out, const GElf_Phdr& wide) {
  typename Layout::Segment segment{};
  segment.p_type = wide.p_type;
  segment.p_flags = wide.p_flags;
  segment.p_offset = segment.p_vaddr = segment.p_paddr = wide.p_offset;
  segment.p_filesz = segment.p_memsz = wide.p_filesz;
  segment.p_align = wide.p_align;
  translate<Layout>(out, ELF_T_PHDR, segment);
}

template <typename Layout>
void write_section(Encoder& out, const GElf_Shdr& wide) {
  typename Layout::Section section{};
  section.sh_name = wide.sh_name;
  section.sh_type = wide.sh_type;
  section.sh_flags = wide.sh_flags;
  section.sh_addr = wide.sh_addr;
  section.sh_offset = wide.sh_offset;
  section.sh_size = wide.sh_size;
  section.sh_link = wide.sh_link;
  section.sh_info = wide.sh_info;
  section.sh_addralign = wide.sh_addralign;
  section.sh_entsize = wide.sh_entsize;
  translate<Layout>(out, ELF_T_SHDR, section);
}

template <typename Layout>
void write_symbols(Encoder& out, uint32_t section_index, const GElf_Shdr& section) {
  typename Layout::Symbol symbol{};
  translate<Layout>(out, ELF_T_SYM, symbol);
  symbol.st_name = 1;
  symbol.st_info = GELF_ST_INFO(STB_GLOBAL, STT_FUNC);
  symbol.st_shndx = section_index;
  symbol.st_value = section.sh_addr;
  symbol.st_size = section.sh_size;
  translate<Layout>(out, ELF_T_SYM, symbol);
}

}  // namespace

bool ElfTarget::is_64_bit() const { return machine != EM_386 && machine != EM_ARM && machine != EM_PPC; }

ElfBuilder::ElfBuilder(ElfTarget target) : target_(target), file_(target.order) {
  file_.zeros(kFirstSectionOffset);
  section_names_.u8(0);
}

uint32_t ElfBuilder::add_section(std::string_view name, GElf_Shdr header, Bytes content) {
  header.sh_name = section_names_.size();
  section_names_.c_string(name);
  header.sh_addralign = std::max<uint64_t>(header.sh_addralign, 1);
  file_.pad(header.sh_addralign);
  header.sh_offset = file_.size();
  header.sh_addr = (header.sh_flags & SHF_ALLOC) != 0 ? header.sh_offset : 0;
  header.sh_size = content.size();
  file_.bytes(content);
  sections_.push_back(header);
  return sections_.size() - 1;
}

void ElfBuilder::add_function_symbol(std::string_view name, uint32_t section) {
  Encoder names;
  names.u8(0);
  names.c_string(name);
  Encoder symbols(target_.order);
  (target_.is_64_bit() ? write_symbols<Layout64> : write_symbols<Layout32>)(symbols, section, sections_[section]);
  constexpr uint32_t kFirstGlobalSymbol = 1;
  add_section(".symtab",
              {.sh_type = SHT_SYMTAB,
               .sh_link = add_section(".strtab", {.sh_type = SHT_STRTAB}, names.view()),
               .sh_info = kFirstGlobalSymbol,
               .sh_addralign = sizeof(uint64_t),
               .sh_entsize = symbols.size() / 2},
              symbols.view());
}

void ElfBuilder::add_segment(uint32_t type, uint32_t section) {
  const GElf_Shdr& header = sections_[section];
  segments_.push_back({.p_type = type,
                       .p_flags = PF_R,
                       .p_offset = header.sh_offset,
                       .p_filesz = header.sh_size,
                       .p_align = header.sh_addralign});
}

Encoder ElfBuilder::finish() && {
  GElf_Phdr load{.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_align = kPageSize};
  for (const GElf_Shdr& section : sections_) {
    if (section.sh_flags & SHF_ALLOC) load.p_filesz = section.sh_offset + section.sh_size;
  }
  segments_.insert(segments_.begin(), load);

  // The table of names holds its own name, so its content follows its header.
  add_section(".shstrtab", {.sh_type = SHT_STRTAB}, {});
  sections_.back().sh_size = section_names_.size();
  file_.bytes(section_names_.view());
  file_.pad(sizeof(uint64_t));
  target_.is_64_bit() ? write_headers<Layout64>() : write_headers<Layout32>();
  if (!file_.ok()) throw std::bad_alloc();
  return std::move(file_);
}

template <typename Layout>
void ElfBuilder::write_headers() {
  typename Layout::Header header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, Layout::kClass, encoding_of(target_.order), EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = target_.machine,
      .e_version = EV_CURRENT,
      .e_phoff = sizeof(header),
      .e_ehsize = sizeof(header),
      .e_phentsize = sizeof(typename Layout::Segment),
      .e_shentsize = sizeof(typename Layout::Section)};
  if (target_.machine == EM_PPC64 && target_.order == std::endian::little) header.e_flags = kPowerPcLittleEndianAbi;
  header.e_phnum = segments_.size();
  header.e_shoff = file_.size();
  header.e_shnum = sections_.size();
  header.e_shstrndx = sections_.size() - 1;
  for (const GElf_Shdr& section : sections_) write_section<Layout>(file_, section);

  Encoder start(target_.order);
  translate<Layout>(start, ELF_T_EHDR, header);
  for (const GElf_Phdr& segment : segments_) write_segment<Layout>(start, segment);
  for (size_t at = 0; at < start.size(); ++at) file_.patch(at, start.view()[at]);
}

}  // namespace jitprof::inject
