#include "recorder/agent_loading.h"

#include <fmt/core.h>

#include <filesystem>

namespace jitprof::recorder {
namespace {

constexpr const char* kHookName = "libproflaunch.so";

std::string appended_to(const char* variable, const std::string& item) {
  const char* list = std::getenv(variable);
  return list != nullptr && *list != '\0' ? fmt::format("{}:{}", list, item) : item;
}

}  // namespace

Variables agent_loading_variables(std::vector<std::string>& notes) {
  const std::filesystem::path beside = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const std::filesystem::path& folder : {beside, beside.parent_path() / "lib/jitprof"}) {
    const std::string hook = folder / kHookName;
    if (access(hook.c_str(), R_OK) != 0) continue;
    // The dynamic linker and -agentpath have no way to quote these.
    if (hook.find_first_of(":;=$") != std::string::npos) {
      notes.push_back(
          fmt::format("The agent was not loaded, because its folder {} has one of : ; = $ in its path. "
                      "Move jitprof to another folder.",
                      folder.string()));
      return {};
    }
    if (hook.find(' ') == std::string::npos) return {{"LD_PRELOAD", appended_to("LD_PRELOAD", hook)}};
    // A space divides LD_PRELOAD, but not the search path.
    return {{"LD_PRELOAD", appended_to("LD_PRELOAD", kHookName)},
            {"LD_LIBRARY_PATH", appended_to("LD_LIBRARY_PATH", folder)}};
  }
  notes.push_back(
      fmt::format("The agent was not loaded, because {} is neither in {} nor in ../lib/jitprof. "
                  "Install jitprof again.",
                  kHookName, beside.string()));
  return {};
}

}  // namespace jitprof::recorder
