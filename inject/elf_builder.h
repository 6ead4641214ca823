#pragma once

#include <gelf.h>

#include <string_view>
#include <vector>

#include "base/encoder.h"

namespace jitprof::inject {

struct ElfTarget {
  uint16_t machine = EM_NONE;
  std::endian order = std::endian::native;

  bool is_64_bit() const;
};

/// Lays out a small shared object in memory, for any machine. Every address equals its file offset.
/// libelf converts the structures; elf_update() is not used because it makes a system call for each section.
class ElfBuilder {
 public:
  /// Where the first section lies: past the ELF header and room for three program headers.
  static constexpr uint64_t kFirstSectionOffset = 0x100;

  explicit ElfBuilder(ElfTarget target);

  /// Fills in the header's name, place and size, and returns the section's index. Loaded sections must come first.
  uint32_t add_section(std::string_view name, GElf_Shdr header, Bytes content);
  /// Adds the symbol table, which has one function that covers a section.
  void add_function_symbol(std::string_view name, uint32_t section);
  /// Adds a program header for one section.
  void add_segment(uint32_t type, uint32_t section);

  /// Adds one PT_LOAD from the file's start to the end of the loaded sections, and returns the file.
  Encoder finish() &&;

 private:
  template <typename Layout>
  void write_headers();

  ElfTarget target_;
  Encoder file_;
  Encoder section_names_;
  std::vector<GElf_Shdr> sections_{1};
  std::vector<GElf_Phdr> segments_;
};

}  // namespace jitprof::inject
