#include "recorder/mapped_file.h"

#include <sys/stat.h>

namespace jitprof::recorder {

std::optional<symbols::ElfFile> open_mapped_file(const perfdata::Mmap& mapping) {
  const std::string path(mapping.path);
  if (path == "[vdso]") return symbols::ElfFile::open_vdso();
  std::optional<symbols::ElfFile> file = symbols::ElfFile::open(path, symbols::ElfFile::Access::kRead);
  struct stat status{};
  const bool is_same =
      file && (mapping.build_id.empty() ? stat(path.c_str(), &status) == 0 && status.st_ino == mapping.inode
                                        : perfdata::BuildId::of(file->build_id()) == mapping.build_id);
  return is_same ? std::move(file) : std::nullopt;
}

}  // namespace jitprof::recorder
