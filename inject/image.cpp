#include "inject/image.h"

#include <xxhash.h>

#include "base/text.h"
#include "inject/dwarf_writer.h"
#include "inject/elf_builder.h"
#include "symbols/names.h"

namespace jitprof::inject {
namespace {

/// The jitdump specification puts .eh_frame at the first such boundary after the code, and its header right after it.
constexpr uint64_t kEhFrameAlignment = 8;

class ContentHash {
 public:
  void add(Bytes part) { XXH128_canonicalFromHash(&parts_.emplace_back(), XXH3_128bits(part.data(), part.size())); }

  perfdata::BuildId build_id(uint16_t machine) const {
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits_withSeed(parts_.data(), std::span(parts_).size_bytes(), machine));
    return perfdata::BuildId::of(hash.digest);
  }

 private:
  std::vector<XXH128_canonical_t> parts_;
};

bool has_unwinding(const jitdump::LoadedCode& load) {
  return load.unwinding && load.unwinding->eh_frame_header_size > 0 &&
         load.unwinding->eh_frame_header_size <= load.unwinding->data.size();
}

// V8 writes a header with no table, which tells the unwinder to follow frame pointers.
void add_unwinding(ElfBuilder& elf, const jitdump::UnwindingInfo& info) {
  const Bytes table = info.data.first(info.data.size() - info.eh_frame_header_size);
  GElf_Shdr header{.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addralign = kEhFrameAlignment};
  if (!table.empty()) {
    elf.add_section(".eh_frame", header, table);
    header.sh_addralign = 1;
  }
  elf.add_segment(PT_GNU_EH_FRAME, elf.add_section(".eh_frame_hdr", header, info.data.subspan(table.size())));
}

void add_build_id(ElfBuilder& elf, const perfdata::BuildId& id, std::endian order) {
  Encoder note(order);
  note.u32(sizeof(ELF_NOTE_GNU));
  note.u32(id.size);
  note.u32(NT_GNU_BUILD_ID);
  note.c_string(ELF_NOTE_GNU);
  note.bytes(id.bytes());
  const GElf_Shdr header{.sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_addralign = sizeof(uint32_t)};
  elf.add_segment(PT_NOTE, elf.add_section(".note.gnu.build-id", header, note.view()));
}

}  // namespace

const uint64_t kTextOffset = ElfBuilder::kFirstSectionOffset;

Image build_image(const symbols::JitCode& code, const jitdump::ScopeTable* scopes) {
  const jitdump::LoadedCode& load = *code.load;
  const jitdump::Dump& dump = code.dump->dump();
  const ElfTarget target{.machine = static_cast<uint16_t>(dump.header.elf_machine), .order = dump.order};
  const std::string name = printable(symbols::parse_symbol(load.name).name);
  const DwarfFunction function{.name = name,
                               .address = kTextOffset,
                               .size = static_cast<uint32_t>(load.code.size()),
                               .address_size = static_cast<uint8_t>(target.is_64_bit() ? 8 : 4)};
  const std::vector<DwarfSection> dwarf = write_dwarf(function, debug_info_of(code, scopes), target.order);

  ContentHash hash;
  hash.add(bytes_of(name));
  hash.add(load.code);
  if (has_unwinding(load)) hash.add(load.unwinding->data);
  for (const DwarfSection& section : dwarf) hash.add(section.content.view());
  const perfdata::BuildId build_id = hash.build_id(target.machine);

  ElfBuilder elf(target);
  const uint32_t text = elf.add_section(
      ".text", {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addralign = 16}, load.code);
  if (has_unwinding(load)) add_unwinding(elf, *load.unwinding);
  add_build_id(elf, build_id, target.order);
  elf.add_function_symbol(name, text);
  for (const DwarfSection& section : dwarf) {
    elf.add_section(section.name, {.sh_type = SHT_PROGBITS}, section.content.view());
  }
  return {std::move(elf).finish(), build_id};
}

uint64_t mapped_size_of(const jitdump::LoadedCode& load) {
  if (!has_unwinding(load) || load.unwinding->mapped_size == 0) return load.code.size();
  return align_up(load.code.size(), kEhFrameAlignment) +
         std::min<uint64_t>(load.unwinding->mapped_size, load.unwinding->data.size());
}

}  // namespace jitprof::inject
