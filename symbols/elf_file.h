#pragma once

#include <libelf.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace jitprof::symbols {

/// An ELF file, open for reading with libelf. A mapped one holds no descriptor, so thousands can be open at once.
class ElfFile {
 public:
  enum class Access : uint8_t {
    kMapped,
    kRead,  ///< keeps a descriptor, but cannot raise SIGBUS if the file shrinks
  };

  /// Nullopt if the path is missing, unreadable, no regular file or not ELF.
  static std::optional<ElfFile> open(const std::string& path, Access access = Access::kMapped);
  /// This process's vDSO, which is also that of every other 64-bit process under the running kernel.
  static std::optional<ElfFile> open_vdso();

  Elf* get() const { return elf_.get(); }
  /// Empty if the file has none.
  Bytes build_id() const;
  /// The address that symbols and DWARF use for the byte at `file_offset`; nullopt if no segment loads it.
  std::optional<uint64_t> address_of(uint64_t file_offset) const;
  /// The address of a symbol in .dynsym.
  std::optional<uint64_t> exported_symbol(std::string_view name) const;
  /// The address of a symbol in .symtab, which a stripped file lacks.
  std::optional<uint64_t> local_symbol(std::string_view name) const;
  /// The first section of that name, or null.
  Elf_Scn* section(std::string_view name) const;

 private:
  struct Closer {
    void operator()(Elf* elf) const { elf_end(elf); }
  };
  struct Segment {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
  };

  ElfFile() = default;
  bool adopt(Elf* elf);
  std::optional<uint64_t> symbol_in(std::string_view table_name, std::string_view name) const;

  Descriptor descriptor_;
  std::vector<char> copy_;
  std::unique_ptr<Elf, Closer> elf_;
  std::vector<Segment> segments_;
};

}  // namespace jitprof::symbols
