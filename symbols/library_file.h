#pragma once

#include <unordered_map>

#include "symbols/debug_info.h"
#include "symbols/names.h"
#include "symbols/symbol_table.h"

namespace jitprof::symbols {

inline constexpr std::string_view kVdso = "[vdso]";

/// As ElfFile::open(), but kVdso is this process's vDSO.
std::optional<ElfFile> open_library(const std::string& path);

/// An ELF file and what has been read of it, apart from any recording. Each part is read when first asked for.
class LibraryFile {
 public:
  LibraryFile(ElfFile file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  const ElfFile& file() const { return file_; }
  /// Null if it has no separate one.
  const ElfFile* debug_file();
  const SymbolTable& symbols();
  DebugInfo& debug_info();
  /// `spelling` lies in the file or its debug file. Throws Error if it is too long.
  const FunctionName& name_of(std::string_view spelling);

 private:
  ElfFile file_;
  std::string path_;
  bool has_sought_debug_file_ = false;
  std::optional<ElfFile> debug_file_;
  std::optional<SymbolTable> symbols_;
  std::optional<DebugInfo> debug_info_;
  /// By the spelling's address in memory. Demangling is the costly part of a lookup.
  std::unordered_map<const char*, FunctionName> names_;
};

}  // namespace jitprof::symbols
