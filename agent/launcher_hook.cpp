// `jitprof record` preloads this into its command. It stands in for the Java launcher's JLI_Launch and adds the agent
// to each JVM's options. JAVA_TOOL_OPTIONS would print a line that breaks scripts, and would make CDS dumps fail.
// It is linked to no library and has no constructor, so any other program, on any libc, only maps it.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "base/host.h"

// Before glibc 2.34 these are in libdl, which only some programs load. Every Java launcher does.
#pragma weak dladdr
#pragma weak dlopen
#pragma weak dlsym

extern "C" __attribute__((weak)) const char* gnu_get_libc_version();

namespace {

/// With any of these, a JVM that has a native agent exits before main.
constexpr std::array<std::string_view, 8> kArchiveOptions = {
    "-Xshare:dump",      "ArchiveClassesAtExit=", "+AutoCreateSharedArchive", "+RecordDynamicDumpInfo",
    "+DumpSharedSpaces", "AOTMode=record",        "AOTMode=create",           "AOTCacheOutput="};
constexpr std::array<std::string_view, 2> kFileOptions = {"VMOptionsFile=", "Flags="};
constexpr const char* kAgentName = "libprofjvmti.so";
constexpr const char* kMuslFolder = "musl/";
constexpr const char* kSeparators = " \t\r\n\"'";

bool rules_out_agent_in_text(const char* text, int depth);

bool rules_out_agent_in_file(std::string_view name, int depth) {
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*s", static_cast<int>(name.size()), name.data());
  // An argument may be the program's own. In a text, the name may have been quoted and go on after a space.
  if (access(path.data(), F_OK) != 0) return depth > 0;
  // Reading a pipe would take the options from the JVM, and without them there is no telling.
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const off_t size = lseek(file, 0, SEEK_END);
  char* text = size >= 0 && depth < 3 ? static_cast<char*>(std::calloc(size + 1, 1)) : nullptr;
  const bool result = text == nullptr || pread(file, text, size, 0) != size || rules_out_agent_in_text(text, depth + 1);
  std::free(text);
  close(file);
  return result;
}

bool rules_out_agent(std::string_view option, int depth) {
  if (option.starts_with("-J")) option.remove_prefix(2);
  // The user has loaded it already, perhaps with options.
  if (option.starts_with("-agentpath:")) return option.find(kAgentName) != std::string_view::npos;
  // A file of flags has them without this prefix.
  if (option.starts_with("-XX:")) option.remove_prefix(4);
  for (const std::string_view prefix : kFileOptions) {
    if (!option.starts_with(prefix)) continue;
    option.remove_prefix(prefix.size());
    return rules_out_agent_in_file(option, depth);
  }
  for (const std::string_view prefix : kArchiveOptions) {
    if (option.starts_with(prefix)) return true;
  }
  return false;
}

bool rules_out_agent_in_text(const char* text, int depth) {
  while (text != nullptr && *(text += std::strspn(text, kSeparators)) != '\0') {
    const size_t size = std::strcspn(text, kSeparators);
    if (rules_out_agent({text, size}, depth)) return true;
    text += size;
  }
  return false;
}

bool rules_out_agent_in_list(int count, const char* const* options) {
  for (int i = 0; i < count; ++i) {
    if (options[i] != nullptr && rules_out_agent(options[i], 0)) return true;
  }
  return false;
}

/// The option that loads an agent beside this library, or null if none would load, which would stop the JVM.
char* agent_option(bool for_tool) {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&agent_option), &self) == 0) return nullptr;
  const char* slash = std::strrchr(self.dli_fname, '/');
  if (slash == nullptr || std::strchr(self.dli_fname, '=') != nullptr) return nullptr;
  // musl's loader would take the build for glibc too, though the two libraries' structures are not all alike.
  const bool is_glibc = gnu_get_libc_version != nullptr;
  for (const char* folder : {is_glibc ? "" : kMuslFolder, is_glibc ? kMuslFolder : ""}) {
    std::array<char, PATH_MAX> path{};
    std::snprintf(path.data(), path.size(), "%.*s/%s%s", static_cast<int>(slash - self.dli_fname), self.dli_fname,
                  folder, kAgentName);
    if (dlopen(path.data(), RTLD_NOW) == nullptr) continue;
    char* option = nullptr;
    return asprintf(&option, "%s-agentpath:%s=recorder", for_tool ? "-J" : "", path.data()) >= 0 ? option : nullptr;
  }
  return nullptr;
}

}  // namespace

// The signature is the same from JDK 7 to 25. `is_tool` is set for javac and the like, whose JVM options start with -J.
// NOLINTNEXTLINE(readability-function-size)
extern "C" __attribute__((visibility("default"))) int JLI_Launch(
    int argc, char** argv, int tool_argc, const char** tool_argv, int class_count, const char** classes,
    const char* full_version, const char* dot_version, const char* program, const char* launcher, unsigned char is_tool,
    unsigned char expands_wildcards, unsigned char is_javaw, int ergonomics) {
  const bool ruled_out = argc < 2 || rules_out_agent_in_list(argc, argv) ||
                         rules_out_agent_in_list(is_tool != 0 ? tool_argc : 0, tool_argv) ||
                         rules_out_agent_in_text(std::getenv("JAVA_TOOL_OPTIONS"), 1) ||
                         rules_out_agent_in_text(std::getenv("_JAVA_OPTIONS"), 1);
  char* option = ruled_out ? nullptr : agent_option(is_tool != 0);
  if (char** longer = option != nullptr ? static_cast<char**>(std::calloc(argc + 3, sizeof(char*))) : nullptr) {
    int count = 0;
    longer[count++] = argv[0];
    longer[count++] = option;
    // Compiled Java code keeps frame pointers only on request. The user's own options come later, and so they win.
    if (!jitprof::kHostHasUnwinder) {
      longer[count++] = const_cast<char*>(is_tool != 0 ? "-J-XX:+PreserveFramePointer" : "-XX:+PreserveFramePointer");
    }
    for (int i = 1; i < argc; ++i) longer[count++] = argv[i];
    argv = longer;
    argc = count;
  }
  const auto launch = reinterpret_cast<decltype(&JLI_Launch)>(dlsym(RTLD_NEXT, "JLI_Launch"));
  return launch(argc, argv, tool_argc, tool_argv, class_count, classes, full_version, dot_version, program, launcher,
                is_tool, expands_wildcards, is_javaw, ergonomics);
}

// A program built with AddressSanitizer refuses to start under any preloaded library, unless this says otherwise.
extern "C" __attribute__((visibility("default"))) const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
