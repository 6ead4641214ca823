#include "recorder/process/mapped_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "base/text.h"

namespace jitprof::recorder {
namespace {

struct stat status_of(const Descriptor& place) {
  struct stat status{};
  fstat(place.get(), &status);
  return status;
}

}  // namespace

Descriptor find_under(const std::string& root, std::string_view path) {
  Descriptor place(open(root.c_str(), O_PATH | O_CLOEXEC));
  for (const std::string_view name : split(path, "/")) {
    if (!place) break;
    // The next step fails on a link, and so does any use of one that is the last step.
    place =
        Descriptor(openat(place.get(), name == ".." ? "" : std::string(name).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  }
  return place;
}

Descriptor find_in_root_of(uint32_t pid, std::string_view path) {
  return find_under(fmt::format("/proc/{}/root", pid), path);
}

std::string path_of(const Descriptor& descriptor) { return fmt::format("/proc/self/fd/{}", descriptor.get()); }

bool is_plain_file(const Descriptor& place) {
  const struct stat status = status_of(place);
  return S_ISREG(status.st_mode) && status.st_size > 0;
}

bool is_same_file(const Descriptor& place, const std::string& path) {
  const struct stat theirs = status_of(place);
  struct stat ours{};
  return place && stat(path.c_str(), &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

std::optional<MappedElf> open_mapped_file(const perfdata::Mmap& mapping) {
  if (mapping.path == "[vdso]") {
    std::optional<symbols::ElfFile> vdso = symbols::ElfFile::open_vdso();
    return vdso ? std::optional(MappedElf{.file = std::move(*vdso)}) : std::nullopt;
  }
  // Our own root serves once the process has exited.
  for (const bool in_our_root : {false, true}) {
    Descriptor place = in_our_root ? find_under("/", mapping.path) : find_in_root_of(mapping.pid, mapping.path);
    // An overlay file system puts its layer's number in the high bits of what stat gives.
    const bool has_inode = static_cast<uint32_t>(status_of(place).st_ino) == static_cast<uint32_t>(mapping.inode);
    if (!is_plain_file(place) || (mapping.build_id.empty() && !has_inode)) continue;
    std::optional<symbols::ElfFile> file = symbols::ElfFile::open(path_of(place), symbols::ElfFile::Access::kRead);
    if (!file || (!mapping.build_id.empty() && perfdata::BuildId::of(file->build_id()) != mapping.build_id)) continue;
    const bool is_foreign = !in_our_root && !is_same_file(place, std::string(mapping.path));
    return MappedElf{.file = std::move(*file), .foreign_place = is_foreign ? std::move(place) : Descriptor()};
  }
  return std::nullopt;
}

// A mapping starts at a page, which can be before its segment does.
std::optional<uint64_t> load_bias(const symbols::ElfFile& file, const perfdata::Mmap& mapping) {
  const uint64_t middle = mapping.size / 2;
  const std::optional<uint64_t> address = file.address_of(mapping.file_offset + middle);
  return address ? std::optional(mapping.address + middle - *address) : std::nullopt;
}

}  // namespace jitprof::recorder
