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

// O_EXCL: an earlier JVM with this pid keeps its dump, and a planted link is not followed.
Descriptor create(Path path, const char* extension) {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "/jit-%d.%s", getpid(), extension);
  if (!append(path, name.data())) return {};
  return Descriptor(open(path.data(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

// A recording learns of the dump from this executable mapping. It stays, for a recorder that comes later.
bool map_marker(const Descriptor& dump) {
  return mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump.get(), 0) != MAP_FAILED;
}

bool create_pair(const Path& folder, DumpFiles& files) {
  return (files.dump = create(folder, "dump")) && (files.side = create(folder, "side")) && map_marker(files.dump);
}

bool create_under(const char* base, const char* subfolder, Path& folder, DumpFiles& files) {
  folder[0] = '\0';
  if (!append(folder, base) || !append(folder, subfolder)) return false;
  make_folders(folder);
  return enter_private_folder(folder) && create_pair(folder, files);
}

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

}  // namespace

bool create_dump_files(Path& folder, DumpFiles& files) {
  if (folder[0] != '\0') {
    make_folders(folder);
    return create_pair(folder, files) ||
           (errno == EEXIST && enter_private_folder(folder) && create_pair(folder, files));
  }
  if (const char* chosen = variable("JITDUMPDIR")) return create_under(chosen, "/.debug/jit", folder, files);
  const char* home = variable("HOME");
  if (home != nullptr && create_under(home, "/.debug/jit", folder, files)) return true;
  const char* temporary = variable("TMPDIR");
  return create_under(temporary != nullptr ? temporary : "/tmp", "", folder, files);
}

}  // namespace jitprof::agent
