#include "recorder/output/output_place.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <filesystem>

#include "base/error.h"
#include "jitdump/summary.h"
#include "perfdata/recording.h"

namespace jitprof::recorder {
namespace {

namespace fs = std::filesystem;

std::string checked_path(const std::string& path) {
  std::error_code ignored;
  if (path.empty() || path == "-" || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))) {
    throw Error("cannot record to '" + path + "': a recording is a regular file with a folder beside it",
                "Give -o a file's name.");
  }
  const std::string folder = jit_folder_of(path);
  if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored))
    throw file_error("create the folder", folder, ENOTDIR);
  const Descriptor earlier(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (earlier && flock(earlier.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another jitprof is recording to " + path, "Choose another file with -o.");
  }
  return path;
}

void rename_or_throw(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw file_error("rename " + from + " to", to, errno);
}

}  // namespace

OutputPlace::OutputPlace(const std::string& path)
    : file_(checked_path(path)), jit_folder_(fs::weakly_canonical(fs::absolute(jit_folder_of(path)))) {
  flock(file().get(), LOCK_EX | LOCK_NB);
}

// People rename a recording alone, as they would perf's. Its folder would be deleted two recordings later.
void OutputPlace::return_folder_to_its_recording(std::vector<std::string>& notes) {
  for (const auto& entry : fs::directory_iterator(fs::path(jit_folder_).parent_path())) {
    const std::string folder = jit_folder_of(entry.path());
    try {
      if (!entry.is_regular_file() || fs::exists(folder)) continue;
      if (!jitdump::read_summary_of(jit_folder_, perfdata::Recording(entry.path()).events().front().ids)) continue;
    } catch (const std::exception&) {
      continue;  // It is no recording.
    }
    rename_or_throw(jit_folder_, folder);
    notes.push_back(fmt::format("The earlier {} is now {}, beside the recording that it belongs to.",
                                jit_folder_of(path()), folder));
    return;
  }
}

void OutputPlace::claim(std::vector<std::string>& notes) {
  if (!fs::exists(path())) {
    if (fs::exists(jitdump::summary_path(jit_folder_))) return_folder_to_its_recording(notes);
  } else {
    const std::string old = path() + ".old";
    rename_or_throw(path(), old);
    // The command is running, and deleting many dumps takes longer than the rings can wait.
    const std::string discarded = fmt::format("{}.{}", jit_folder_of(old), getpid());
    if (std::rename(jit_folder_of(old).c_str(), discarded.c_str()) == 0) {
      removal_ = std::async(std::launch::async, [discarded] { fs::remove_all(discarded); });
    }
    if (fs::is_directory(fs::symlink_status(jit_folder_of(path())))) rename_or_throw(jit_folder_, jit_folder_of(old));
  }
  make_private_folder(jit_folder_);
  file_.commit();
}

}  // namespace jitprof::recorder
