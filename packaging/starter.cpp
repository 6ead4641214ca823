// The tarball's bin/jitprof. It starts the real program under the glibc that the tarball carries, since the machine's
// own may be older, or be musl.
//
// The kernel finds a dynamic loader only by an absolute path, so this static program does that part of exec itself.
// Running the loader as a command would change /proc/self/exe, the process's name and its command line. A shell script
// would also drop variables with names such as spring.profiles.active from the recorded command's environment.

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

#include "base/descriptor.h"

namespace jitprof {
namespace {

using Path = std::array<char, PATH_MAX>;

struct Image {
  uintptr_t base = 0;
  uintptr_t entry = 0;
  uintptr_t segments = 0;
  size_t segment_count = 0;
};

[[noreturn]] void fail(const char* path, const char* cause) {
  std::fprintf(
      stderr, "jitprof: cannot load %s: %s\nUnpack the whole tarball, and link to bin/jitprof instead of copying it.\n",
      path, cause);
  std::exit(126);
}

Path carried_file(const char* name) {
  Path self{};
  if (readlink("/proc/self/exe", self.data(), self.size() - 1) < 0) fail("/proc/self/exe", std::strerror(errno));
  Path path{};
  const auto folder_size = static_cast<int>(std::strrchr(self.data(), '/') - self.data());
  std::snprintf(path.data(), path.size(), "%.*s/../libexec/jitprof/%s", folder_size, self.data(), name);
  return path;
}

/// The zeros past the end of the file's part are in pages that were reserved already.
bool map_segment(const Descriptor& file, const Elf64_Phdr& segment, uintptr_t base) {
  const uintptr_t page_size = getauxval(AT_PAGESZ);
  const int access =
      PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  const uintptr_t lead = segment.p_vaddr % page_size;
  char* const start = reinterpret_cast<char*>(base + segment.p_vaddr - lead);
  const size_t size = lead + segment.p_filesz;
  if (segment.p_filesz == 0) return true;
  if (mmap(start, size, access, MAP_PRIVATE | MAP_FIXED, file.get(), segment.p_offset - lead) == MAP_FAILED)
    return false;
  if (segment.p_memsz > segment.p_filesz) std::memset(start + size, 0, align_up(size, page_size) - size);
  return true;
}

Image load(const char* name) {
  const Path path = carried_file(name);
  const Descriptor file(open(path.data(), O_RDONLY));
  if (!file) fail(path.data(), std::strerror(errno));
  Elf64_Ehdr header{};
  std::array<Elf64_Phdr, 32> table{};
  if (pread(file.get(), &header, sizeof(header), 0) != sizeof(header) || header.e_type != ET_DYN ||
      header.e_phnum > table.size() ||
      pread(file.get(), table.data(), sizeof(table), header.e_phoff) != sizeof(table)) {
    fail(path.data(), "it is damaged");
  }
  const std::span segments(table.data(), header.e_phnum);
  size_t size = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD) size = segment.p_vaddr + segment.p_memsz;
  }
  void* reserved = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved == MAP_FAILED) fail(path.data(), std::strerror(errno));

  const auto base = reinterpret_cast<uintptr_t>(reserved);
  Image image{.base = base, .entry = base + header.e_entry, .segment_count = segments.size()};
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_PHDR) image.segments = base + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && !map_segment(file, segment, base)) fail(path.data(), std::strerror(errno));
  }
  return image;
}

/// The kernel's facts about the program follow the environment.
void describe(char** environment, const Image& program, const Image& loader) {
  while (*environment != nullptr) ++environment;
  for (auto* fact = reinterpret_cast<Elf64_auxv_t*>(environment + 1); fact->a_type != AT_NULL; ++fact) {
    if (fact->a_type == AT_PHDR) fact->a_un.a_val = program.segments;
    if (fact->a_type == AT_PHNUM) fact->a_un.a_val = program.segment_count;
    if (fact->a_type == AT_ENTRY) fact->a_un.a_val = program.entry;
    if (fact->a_type == AT_BASE) fact->a_un.a_val = loader.base;
  }
}

[[noreturn]] void jump(uintptr_t entry, void* stack) {
#ifdef __aarch64__
  asm volatile("mov sp, %1; br %0" : : "r"(entry), "r"(stack) : "memory");
#else
  asm volatile("mov %1, %%rsp; jmp *%0" : : "r"(entry), "r"(stack) : "memory");
#endif
  __builtin_unreachable();
}

}  // namespace
}  // namespace jitprof

int main(int, char** argv, char** environment) {
  using namespace jitprof;
  // Whoever could link this file into a folder of their own would choose the code that runs with its privileges.
  if (getauxval(AT_SECURE) != 0) {
    std::fputs(
        "jitprof: the tarball's program cannot run with file capabilities or a set-user-id bit\n"
        "Remove them and use sudo, or install the .deb.\n",
        stderr);
    return 126;
  }
  const Image program = load("program");
  const Image loader = load("loader");
  describe(environment, program, loader);
  // A process starts with its stack at the count of its arguments.
  jump(loader.entry, argv - 1);
}
