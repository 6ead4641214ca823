#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/verbs.h"
#include "recorder/process/jvm_list.h"
#include "recorder/process/proc_files.h"

namespace jitprof::cli {
namespace {

int list_jvms() {
  const std::vector<recorder::RunningJvm> jvms = recorder::running_jvms();
  if (jvms.empty()) {
    fmt::print(stderr, "jitprof: No JVM is running{}.\n", geteuid() == 0 ? "" : " that this user may profile");
    return 0;
  }
  constexpr std::string_view kRow = "{:>8}  {:<12}  {:<10}  {}\n";
  fmt::print(kRow, "PID", "USER", "JDK", "MAIN");
  for (const recorder::RunningJvm& jvm : jvms) {
    const std::string version = recorder::jdk_version_around(jvm.pid, jvm.library_path);
    fmt::print(kRow, jvm.pid, recorder::user_name(recorder::TaskStatus(jvm.pid).user()),
               version.empty() ? "?" : version, printable(jvm.main_name()));
  }
  return 0;
}

}  // namespace

Verb ps_verb() {
  return {.name = "ps",
          .summary = "List the running JVMs that you can profile",
          .examples = {"jitprof ps"},
          .run = list_jvms};
}

}  // namespace jitprof::cli
