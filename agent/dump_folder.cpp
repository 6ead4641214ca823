#include "agent/dump_folder.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace jitprof::agent {
namespace {

constexpr const char* kNextEnding = ".next";

bool append(Path& path, const char* text) {
  const size_t used = std::strlen(path.data());
  const size_t added = std::strlen(text) + 1;
  errno = ENAMETOOLONG;
  return used + added <= path.size() && std::memcpy(path.data() + used, text, added) != nullptr;
}

/// Failures show when the folder is used.
void make_folders(Path path) {
  for (char* slash = path.data(); (slash = std::strchr(slash + 1, '/')) != nullptr; *slash = '/') {
    *slash = '\0';
    mkdir(path.data(), 0700);
  }
  mkdir(path.data(), 0700);
}

bool enter_private_folder(Path& folder) {
  const time_t now = time(nullptr);
  tm today{};
  std::array<char, 40> name{};
  strftime(name.data(), name.size(), "/java-jit-%Y%m%d.XXXXXX", gmtime_r(&now, &today));
  Path made = folder;
  if (!append(made, name.data()) || mkdtemp(made.data()) == nullptr) return false;
  folder = made;
  return true;
}

jitdump::FileName name_of(std::string_view suffix, const char* ending = "") {
  return jitdump::file_name(getpid(), suffix, ending);
}

// A recording learns of the dump from this executable mapping. It stays, for a recorder that comes later.
void* map_marker(const Descriptor& dump) { return mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump.get(), 0); }

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

}  // namespace

// O_EXCL: an earlier JVM with this pid keeps its dump, and a planted link is not followed.
bool DumpFolder::create_pair(const char* ending, DumpFiles& files) const {
  const auto create_file = [&](std::string_view suffix) {
    return Descriptor(
        openat(folder_.get(), name_of(suffix, ending).data(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  };
  return (files.dump = create_file(jitdump::kDumpSuffix)) && (files.side = create_file(jitdump::kSideSuffix));
}

bool DumpFolder::create_in(const Path& folder, DumpFiles& files) {
  folder_ = Descriptor(open(folder.data(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  return folder_ && create_pair("", files) && (marker_ = map_marker(files.dump)) != MAP_FAILED;
}

bool DumpFolder::create_under(const char* base, const char* subfolder, Path& folder, DumpFiles& files) {
  folder[0] = '\0';
  if (!append(folder, base) || !append(folder, subfolder)) return false;
  make_folders(folder);
  return enter_private_folder(folder) && create_in(folder, files);
}

bool DumpFolder::create(Path& folder, DumpFiles& files) {
  if (folder[0] != '\0') {
    make_folders(folder);
    return create_in(folder, files) || (errno == EEXIST && enter_private_folder(folder) && create_in(folder, files));
  }
  if (const char* chosen = variable("JITDUMPDIR")) return create_under(chosen, "/.debug/jit", folder, files);
  const char* home = variable("HOME");
  if (home != nullptr && create_under(home, "/.debug/jit", folder, files)) return true;
  const char* temporary = variable("TMPDIR");
  return create_under(temporary != nullptr ? temporary : "/tmp", "", folder, files);
}

bool DumpFolder::create_next(DumpFiles& next) const {
  remove_next();
  return create_pair(kNextEnding, next);
}

// The marker is mapped under the other name, or perf would inject the whole dump once more for each generation.
// Readers open the dump first, so none gets a side file that is older than its dump.
bool DumpFolder::switch_to(DumpFiles& next, DumpFiles& files) {
  const auto replace = [&](std::string_view suffix, Descriptor& by, Descriptor& file) {
    if (renameat(folder_.get(), name_of(suffix, kNextEnding).data(), folder_.get(), name_of(suffix).data()) != 0)
      return false;
    std::swap(file, by);
    return true;
  };
  void* marker = map_marker(next.dump);
  if (marker == MAP_FAILED) return false;
  const bool is_switched =
      replace(jitdump::kSideSuffix, next.side, files.side) && replace(jitdump::kDumpSuffix, next.dump, files.dump);
  munmap(is_switched ? std::exchange(marker_, marker) : marker, 1);
  return is_switched;
}

void DumpFolder::remove_next() const {
  for (const std::string_view suffix : {jitdump::kDumpSuffix, jitdump::kSideSuffix}) {
    unlinkat(folder_.get(), name_of(suffix, kNextEnding).data(), 0);
  }
}

}  // namespace jitprof::agent
