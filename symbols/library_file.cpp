#include "symbols/library_file.h"

#include "symbols/process_table.h"

namespace jitprof::symbols {

std::optional<ElfFile> open_library(const std::string& path) {
  return path == kVdso ? ElfFile::open_vdso() : ElfFile::open(path);
}

const ElfFile* LibraryFile::debug_file() {
  if (!std::exchange(has_sought_debug_file_, true) && !is_image_path(path_)) {
    debug_file_ = open_debug_file(file_, path_);
  }
  return debug_file_ ? &*debug_file_ : nullptr;
}

const SymbolTable& LibraryFile::symbols() { return symbols_ ? *symbols_ : symbols_.emplace(file_, debug_file()); }

DebugInfo& LibraryFile::debug_info() {
  return debug_info_ ? *debug_info_ : debug_info_.emplace(debug_file() != nullptr ? *debug_file() : file_);
}

const FunctionName& LibraryFile::name_of(std::string_view spelling) {
  check_name_size(spelling, path_);
  const auto [name, is_new] = names_.try_emplace(spelling.data());
  if (is_new) name->second = parse_symbol(spelling);
  return name->second;
}

}  // namespace jitprof::symbols
