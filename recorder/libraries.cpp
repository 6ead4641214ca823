#include "recorder/libraries.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/error.h"
#include "base/file.h"
#include "recorder/library_copy.h"
#include "recorder/mapped_file.h"

namespace jitprof::recorder {
namespace {

/// A libjvm with all its debug information has half of this. A container's sparse file must not fill our disk.
constexpr off_t kLargestCopy = 1 << 30;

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
    const off_t size = lseek(source.get(), 0, SEEK_END);
    if (size > 0 && size <= kLargestCopy) {
      OutputFile copy(path);
      ssize_t sent = 0;
      for (off_t done = 0; (sent = sendfile(copy.descriptor().get(), source.get(), &done, size - done)) > 0;) continue;
      if (sent < 0) throw file_error("write", path, errno);
      copy.commit();
    }
  }
  kept_in_ = jit_folder;
}

Library& Libraries::of(const perfdata::Mmap& mapping, hotspot::Memory& memory) {
  // Each forked JVM may unpack the same library under a name of its own.
  const std::string build_id(text_of(mapping.build_id.bytes()));
  const auto [entry, is_new] =
      libraries_.try_emplace({std::string(build_id.empty() ? mapping.path : ""), build_id, mapping.inode});
  Library& library = entry->second;
  if (is_new || (!library.table_ && !build_id.empty())) {
    std::optional<MappedElf> found = open_mapped_file(mapping);
    if (!found) found = rebuild(mapping, memory);
    if (!found) return library;
    library.identity_ = entry->first;
    library.table_ = std::make_unique<unwind::CallFrameTable>(std::move(found->file));
    library.original_ = std::move(found->foreign_place);
  }
  return library;
}

}  // namespace jitprof::recorder
