#include "cli/inputs.h"

#include <fmt/core.h>
#include <glob.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "perfdata/recording.h"

namespace jitprof::cli {
namespace {

namespace fs = std::filesystem;

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_jit_folder(const std::string& path) {
  return (path.ends_with(".jit") || path.ends_with(".jit/")) && is_folder(path);
}

/// `record` keeps an earlier run as F.old, which is no part of the later one.
std::vector<std::string> recordings_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string path = entry->path();
    if (is_jit_folder(path)) entry.disable_recursion_pending();
    if (!path.ends_with(".old") && perfdata::may_be_recording(path)) paths.push_back(path);
  }
  if (error) throw file_error("search", folder, error.value());
  std::ranges::sort(paths);
  return paths;
}

/// A word that matches nothing stands for itself.
std::vector<std::string> matches_of(const std::string& word) {
  glob_t found{};
  std::vector<std::string> paths = {word};
  if (access(word.c_str(), F_OK) != 0 && glob(word.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

}  // namespace

std::vector<std::string> recording_paths(const std::vector<std::string>& words) {
  std::vector<std::string> paths;
  std::set<std::string> seen;
  for (const std::string& word : words) {
    for (const std::string& match : matches_of(word)) {
      if (is_jit_folder(match)) continue;
      const std::vector<std::string> files =
          match != "-" && is_folder(match) ? recordings_in(match) : std::vector{match};
      if (files.empty()) {
        throw Error(fmt::format("the folder {} holds no recording", match),
                    "Name a perf.data file, or a folder of them.");
      }
      for (const std::string& file : files) {
        std::error_code error;
        const std::string real_path = fs::canonical(file, error);
        if (seen.insert(error ? file : real_path).second) paths.push_back(file);
      }
    }
  }
  if (paths.empty()) {
    throw Error(fmt::format("{} is only the folder that belongs to a recording", words.front()),
                "Name the file beside it, which has no .jit at its end.");
  }
  return paths;
}

bool names_recordings(const std::string& word) {
  return is_folder(word) ? is_jit_folder(word) || !recordings_in(word).empty() : perfdata::may_be_recording(word);
}

}  // namespace jitprof::cli
