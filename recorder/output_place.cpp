#include "recorder/output_place.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

#include "base/error.h"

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

// A folder with no file beside it stays: its recording was renamed, and finds the dumps by their stored paths.
void OutputPlace::claim() {
  if (fs::exists(path())) {
    const std::string old = path() + ".old";
    rename_or_throw(path(), old);
    fs::remove_all(jit_folder_of(old));
    if (fs::is_directory(fs::symlink_status(jit_folder_of(path())))) rename_or_throw(jit_folder_, jit_folder_of(old));
  }
  make_private_folder(jit_folder_);
  file_.commit();
}

}  // namespace jitprof::recorder
