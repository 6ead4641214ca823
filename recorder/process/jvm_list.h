#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perfdata/records.h"

namespace jitprof::recorder {

struct RunningJvm {
  uint32_t pid = 0;
  /// Of libjvm.so, under the JVM's root.
  std::string library_path;
  /// That library's code, with no path.
  perfdata::Mmap library;
  bool uses_musl = false;
  /// A program can link the library and never make a VM.
  bool has_code_cache = false;

  /// Its main class, jar or module, or the name of a tool such as javac.
  std::string main_name() const;
};

/// Nullopt if the process is no JVM. Throws Error if it has ended, or belongs to another user.
std::optional<RunningJvm> jvm_in(uint32_t pid);

/// Those that this user may look into.
std::vector<RunningJvm> running_jvms();

/// The one JVM with this main class, given with or without its package, or this jar; failing that, the one whose jar
/// has this main class. Throws Error.
uint32_t find_jvm(const std::string& name);

/// The version in the release file of the JDK that holds `path`, under the process's root; empty if unknown.
std::string jdk_version_around(uint32_t pid, const std::string& path);

std::string user_name(uint32_t uid);

}  // namespace jitprof::recorder
