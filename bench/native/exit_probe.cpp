// Preloaded, this writes what a process itself has used to PROGRAM.usage in the working folder as it exits.
// Its parent cannot tell: wait4 mixes in children, and the threads' own times are gone by then.

#include <glob.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <ctime>

namespace {

void copy_files(const char* pattern, FILE* out) {
  glob_t found{};
  glob(pattern, GLOB_BRACE, nullptr, &found);
  for (size_t index = 0; index < found.gl_pathc; ++index) {
    FILE* file = std::fopen(found.gl_pathv[index], "re");
    if (file == nullptr) continue;
    std::array<char, 4096> line{};
    while (std::fgets(line.data(), line.size(), file) != nullptr) {
      std::fprintf(out, "%s %s", found.gl_pathv[index], line.data());
    }
    std::fclose(file);
  }
  globfree(&found);
}

// Runs after the destructors of libraries that were loaded later, so an agent's last write is counted.
__attribute__((destructor)) void write_usage() {
  timespec cpu{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
  std::array<char, 256> name{};
  std::snprintf(name.data(), name.size(), "%s.usage", program_invocation_short_name);
  FILE* out = std::fopen(name.data(), "we");
  if (out == nullptr) return;
  std::fprintf(out, "cpu %ld.%09ld\n", cpu.tv_sec, cpu.tv_nsec);
  copy_files("/proc/self/{status,task/*/comm,task/*/schedstat}", out);
  std::fclose(out);
}

}  // namespace
