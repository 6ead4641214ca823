#include "recorder/walk/libraries.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "recorder/process/library_copy.h"
#include "recorder/process/mapped_file.h"

namespace jitprof::recorder {
namespace {

/// 0 for a file that would fill our disk at no cost to its owner. A libjvm with all its debug information has 500 MB.
off_t size_to_copy(const Descriptor& file) {
  constexpr off_t kLargestCopy = 1 << 30;
  struct stat status{};
  const bool is_modest = fstat(file.get(), &status) == 0 && status.st_size <= kLargestCopy;
  return is_modest && status.st_size / 16 <= (status.st_blocks + 1024) * 512 ? status.st_size : 0;
}

// Libraries that come in a jar are unpacked, loaded and deleted at once.
std::optional<MappedElf> rebuild(const perfdata::Mmap& mapping, hotspot::Memory& memory) {
  const std::vector<uint8_t> copy = copy_library(memory, mapping);
  Descriptor place(copy.empty() ? -1 : memfd_create("library", MFD_CLOEXEC));
  if (!place || write_fully(place.get(), copy) != 0) return std::nullopt;
  std::optional<symbols::ElfFile> file = symbols::ElfFile::open(path_of(place));
  // Another library may have been loaded there since.
  if (!file || (!mapping.build_id.empty() && perfdata::BuildId::of(file->build_id()) != mapping.build_id)) return {};
  return MappedElf{.file = std::move(*file), .foreign_place = std::move(place)};
}

}  // namespace

void Library::keep_in(const std::string& jit_folder) {
  if (kept_in_ == jit_folder) return;
  const std::string path = symbols::library_copy_path(jit_folder, identity_);
  // Chunks share one copy.
  if (kept_in_.empty() || link(symbols::library_copy_path(kept_in_, identity_).c_str(), path.c_str()) != 0) {
    const Descriptor source(open(path_of(original_).c_str(), O_RDONLY | O_CLOEXEC));
    if (const off_t size = size_to_copy(source)) {
      OutputFile copy(path);
      ssize_t sent = 0;
      for (off_t done = 0; (sent = sendfile(copy.descriptor().get(), source.get(), &done, size - done)) > 0;) continue;
      if (sent < 0) throw file_error("write", path, errno);
      copy.commit();
    }
  }
  kept_in_ = jit_folder;
}

void Libraries::forget_unused() {
  std::erase_if(libraries_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

std::shared_ptr<Library> Libraries::of(const perfdata::Mmap& mapping, hotspot::Memory& memory) {
  // Each forked JVM may unpack the same library under a name of its own.
  const std::string build_id(text_of(mapping.build_id.bytes()));
  const auto [entry, is_new] =
      libraries_.try_emplace({std::string(build_id.empty() ? mapping.path : ""), build_id, mapping.inode});
  if (is_new) entry->second = std::make_shared<Library>();
  Library& library = *entry->second;
  if (is_new || (!library.table_ && !build_id.empty())) {
    std::optional<MappedElf> found = open_mapped_file(mapping);
    if (!found) found = rebuild(mapping, memory);
    if (!found) return entry->second;
    library.identity_ = entry->first;
    library.table_ = std::make_unique<unwind::CallFrameTable>(std::move(found->file));
    library.original_ = std::move(found->foreign_place);
  }
  return entry->second;
}

}  // namespace jitprof::recorder
