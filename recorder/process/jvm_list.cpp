#include "recorder/process/jvm_list.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>

#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "recorder/process/jar_manifest.h"
#include "recorder/process/mapped_file.h"
#include "recorder/process/proc_files.h"
#include "symbols/process_table.h"

namespace jitprof::recorder {
namespace {

/// The launcher's options whose value is the next word.
constexpr auto kOptionsWithValue = std::to_array<std::string_view>(
    {"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path", "--add-modules",
     "--enable-native-access", "--limit-modules", "--add-exports", "--add-opens", "--add-reads", "--patch-module",
     "--source"});

/// Empty, with errno set, if the mappings cannot be read.
std::optional<RunningJvm> scan(uint32_t pid) {
  RunningJvm jvm{.pid = pid};
  const bool is_read = for_each_code_mapping(pid, [&](const perfdata::Mmap& mapping) {
    // On Alpine the loader's name is the file, and on Debian it is a link.
    jvm.uses_musl |= base_name(mapping.path).starts_with("ld-musl-") || mapping.path.ends_with("-musl/libc.so");
    jvm.has_code_cache |= symbols::is_anonymous(mapping.path);
    if (base_name(mapping.path) != "libjvm.so" || !jvm.library_path.empty()) return;
    jvm.library_path = mapping.path;
    jvm.library = mapping;
    jvm.library.path = {};
  });
  return is_read ? std::optional(std::move(jvm)) : std::nullopt;
}

bool is_called(std::string_view main_name, const std::string& name) {
  const std::string_view file = base_name(main_name);
  const bool is_file = file.ends_with(".jar") || file.ends_with(".war") || file.ends_with(".java");
  const std::string_view simple = is_file ? file.substr(0, file.rfind('.')) : file.substr(file.rfind('.') + 1);
  return main_name == name || file == name || simple == name;
}

}  // namespace

std::string user_name(uint32_t uid) {
  const passwd* user = getpwuid(uid);
  return user != nullptr ? user->pw_name : std::to_string(uid);
}

std::string RunningJvm::main_name() const {
  const std::vector<std::string> words = command_line_of(pid);
  if (words.empty()) return {};
  for (size_t i = 1; i < words.size() && base_name(words[0]) == "java"; ++i) {
    if (words[i].starts_with("--module=")) return words[i].substr(words[i].find('=') + 1);
    if (!words[i].starts_with('-') && !words[i].starts_with('@')) return words[i];
    i += std::ranges::count(kOptionsWithValue, words[i]);
  }
  return std::string(base_name(words[0]));
}

// The library lies two folders below the JDK's home, or in JDK 8 up to four.
std::string jdk_version_around(uint32_t pid, const std::string& path) {
  constexpr std::string_view kKey = "JAVA_VERSION=\"";
  std::string folder = path;
  for (int level = 0; level < 5; ++level) {
    folder = folder.substr(0, folder.rfind('/'));
    const Descriptor place = find_in_root_of(pid, folder + "/release");
    if (!is_plain_file(place)) continue;
    std::string text(4096, '\0');
    if (read(Descriptor(open(path_of(place).c_str(), O_RDONLY | O_CLOEXEC)).get(), text.data(), text.size()) < 0) break;
    const size_t key = text.find(kKey);
    if (key == std::string::npos) break;
    text.erase(0, key + kKey.size());
    return text.substr(0, text.find_first_not_of("0123456789._"));
  }
  return {};
}

std::optional<RunningJvm> jvm_in(uint32_t pid) {
  std::optional<RunningJvm> jvm = scan(pid);
  const int error = errno;
  const TaskStatus status(pid);
  if (!status.is_running())
    throw Error(fmt::format("process {} has ended", pid), "See the running JVMs with: jitprof ps");
  if (jvm) return jvm->library_path.empty() ? std::nullopt : jvm;
  if (status.user() != geteuid() && geteuid() != 0) {
    const std::string owner = user_name(status.user());
    throw Error(fmt::format("process {} belongs to another user, {}", pid, owner),
                status.user() == 0 ? "Run jitprof as root." : fmt::format("Run jitprof as {} or as root.", owner));
  }
  throw Error(fmt::format("cannot look into process {}: {}; it has another group or more capabilities than jitprof",
                          pid, std::strerror(error)),
              "Run jitprof with the same, or as root; in a container, add the capability SYS_PTRACE.");
}

std::vector<RunningJvm> running_jvms() {
  std::vector<RunningJvm> jvms;
  for (const uint32_t pid : running_processes()) {
    if (std::optional<RunningJvm> jvm = scan(pid); jvm && !jvm->library_path.empty() && jvm->has_code_cache)
      jvms.push_back(std::move(*jvm));
  }
  std::ranges::sort(jvms, {}, &RunningJvm::pid);
  return jvms;
}

uint32_t find_jvm(const std::string& name) {
  std::vector<RunningJvm> jvms;
  const std::vector<RunningJvm> all = running_jvms();
  std::ranges::copy_if(all, std::back_inserter(jvms),
                       [&](const RunningJvm& jvm) { return is_called(jvm.main_name(), name); });
  if (jvms.empty()) {
    std::ranges::copy_if(all, std::back_inserter(jvms), [&](const RunningJvm& jvm) {
      return std::ranges::any_of(main_classes_of_jar(jvm.pid, jvm.main_name()),
                                 [&](const std::string& main_class) { return is_called(main_class, name); });
    });
  }
  std::string others;
  for (const RunningJvm& jvm : all) others += fmt::format("\n  {}  {}", jvm.pid, printable(jvm.main_name()));
  if (jvms.size() == 1) return jvms.front().pid;
  if (jvms.empty())
    throw Error(fmt::format("no JVM runs {}", name), others.empty() ? "Start it, or run jitprof as its user."
                                                                    : "Give -p one of these, or its pid:" + others);
  std::string pids;
  for (const RunningJvm& jvm : jvms) pids += fmt::format("{}{}", pids.empty() ? "" : ",", jvm.pid);
  throw Error(fmt::format("{} JVMs run {}", jvms.size(), name), fmt::format("Give one pid, or all: -p {}", pids));
}

}  // namespace jitprof::recorder
