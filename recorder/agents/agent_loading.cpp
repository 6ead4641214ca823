#include "recorder/agents/agent_loading.h"

#include <fmt/core.h>

#include <filesystem>

namespace jitprof::recorder {
namespace {

constexpr const char* kHookName = "libproflaunch.so";

std::string value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

/// An empty item in a search path would stand for the current folder.
std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

}  // namespace

std::string agent_folder() {
  const std::filesystem::path beside = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const std::filesystem::path& folder : {beside, beside.parent_path() / "lib/jitprof"}) {
    if (access((folder / kHookName).c_str(), R_OK) == 0) return folder;
  }
  throw Error(fmt::format("{} is neither in {} nor in ../lib/jitprof", kHookName, beside.string()),
              "Install jitprof again.");
}

Variables agent_loading_variables(std::vector<std::string>& notes) try {
  const std::string folder = agent_folder();
  const std::string hook = folder + "/" + kHookName;
  // The dynamic linker and -agentpath have no way to quote these.
  if (hook.find_first_of(":;=$") != std::string::npos) {
    throw Error(fmt::format("its folder {} has one of : ; = $ in its path", folder), "Move jitprof to another folder.");
  }
  if (hook.find(' ') == std::string::npos) return {{"LD_PRELOAD", joined(value_of("LD_PRELOAD"), hook)}};
  // A space divides LD_PRELOAD, but not the search path.
  return {{"LD_PRELOAD", joined(value_of("LD_PRELOAD"), kHookName)},
          {"LD_LIBRARY_PATH", joined(folder, value_of("LD_LIBRARY_PATH"))}};
} catch (const Error& error) {
  notes.push_back(fmt::format("The agent was not loaded, because {}. {}", error.what(), error.remedy()));
  return {};
}

}  // namespace jitprof::recorder
