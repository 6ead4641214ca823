#include "symbols/symbol_store.h"

#include <sys/stat.h>

#include "symbols/kallsyms.h"
#include "symbols/library_file.h"

namespace jitprof::symbols {

SymbolStore::SymbolStore(FrameTable& frames, Naming naming) : frames_(frames), naming_(naming) {}

SymbolStore::~SymbolStore() = default;

LibraryFile* SymbolStore::library_at(const std::string& path) {
  struct stat status{};
  if (path != kVdso && stat(path.c_str(), &status) != 0) return nullptr;
  const auto [entry, is_new] = libraries_.try_emplace(
      {status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec});
  if (std::optional<ElfFile> file = is_new ? open_library(path) : std::nullopt) {
    entry->second = std::make_unique<LibraryFile>(std::move(*file), path);
  }
  return entry->second.get();
}

const Kallsyms& SymbolStore::running_kernel() {
  if (running_kernel_ == nullptr) running_kernel_ = std::make_unique<Kallsyms>(Kallsyms::read_running());
  return *running_kernel_;
}

}  // namespace jitprof::symbols
