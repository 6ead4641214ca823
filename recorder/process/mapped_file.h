#pragma once

// Files that another process names. It may have a root of its own and may be hostile, while we may be root.

#include "perfdata/records.h"
#include "symbols/elf_file.h"

namespace jitprof::recorder {

/// An O_PATH descriptor for `path` under `root`, with no link followed and no "..". Sets errno.
Descriptor find_under(const std::string& root, std::string_view path);
Descriptor find_in_root_of(uint32_t pid, std::string_view path);

/// A path that leads to what the descriptor holds, whatever has become of its name.
std::string path_of(const Descriptor& descriptor);

/// Whether it is a regular file with content. Opening or reading anything else can hang or have effects.
bool is_plain_file(const Descriptor& place);

/// Whether `path`, as we see it, is the file that `place` holds.
bool is_same_file(const Descriptor& place, const std::string& path);

struct MappedElf {
  symbols::ElfFile file;
  /// Open only if the mapping's path does not lead us there, so that readers will need a copy.
  Descriptor foreign_place;
};

/// The ELF file behind a mapping that was just reported; nullopt if its path now leads to another.
std::optional<MappedElf> open_mapped_file(const perfdata::Mmap& mapping);

/// What to add to an address of the file's symbols.
std::optional<uint64_t> load_bias(const symbols::ElfFile& file, const perfdata::Mmap& mapping);

}  // namespace jitprof::recorder
