#include "inject/output_folder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "jitdump/gc_pauses.h"
#include "jitdump/summary.h"

namespace jitprof::inject {
namespace {

namespace fs = std::filesystem;

bool belongs_to_a_recording(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  return entry.is_directory() || name.starts_with("jitted-") || name.starts_with("jit-") ||
         name.starts_with("library-") || name == "kallsyms" || (name.starts_with("perf-") && name.ends_with(".map")) ||
         entry.path() == jitdump::summary_path(entry.path().parent_path()) ||
         entry.path() == jitdump::pauses_path(entry.path().parent_path());
}

void require_replaceable(const std::string& folder) {
  const auto refuse = [&](const std::string& stranger) {
    throw Error(fmt::format("the output needs the folder {}, and {} is no part of a recording", folder, stranger),
                "Move it away, or choose another name with -o.");
  };
  std::error_code error;
  const fs::file_status status = fs::symlink_status(folder, error);
  if (!fs::exists(status)) return;
  if (!fs::is_directory(status)) refuse(folder);
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (!belongs_to_a_recording(*entry)) refuse(entry->path());
  }
  if (error) throw file_error("replace", folder, error.value());
}

std::string absolute_path_of(const std::string& name) {
  std::error_code error;
  const fs::path path = fs::absolute(name, error);
  const fs::path parent = fs::canonical(path.parent_path(), error);
  if (error) throw file_error("create", name, error.value());
  return parent / path.filename();
}

}  // namespace

OutputFolder::OutputFolder(const std::string& recording)
    : path_(absolute_path_of(jit_folder_of(recording))), workspace_(path_ + ".XXXXXX") {
  require_replaceable(path_);
  if (mkdtemp(workspace_.data()) == nullptr) throw file_error("create", path_, errno);
  make_folder("");
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(workspace_, ignored);
}

void OutputFolder::make_folder(const std::string& name) const { make_private_folder(staged(name)); }

void OutputFolder::write(const std::string& name, Bytes content) const {
  const std::string path = staged(name);
  write_bytes(open_file(path, O_WRONLY | O_CREAT | O_EXCL), path, content);
}

void OutputFolder::adopt(const std::string& source, const std::string& name) const {
  std::error_code ignored;
  if (fs::canonical(source, ignored).string().starts_with(path_ + "/")) {
    throw Error(fmt::format("the output would replace {}, and the input needs {}", path_, source),
                "Choose another name with -o.");
  }
  if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, staged(name).c_str(), AT_SYMLINK_FOLLOW) != 0) {
    write(name, MappedFile(source).bytes());
  }
}

void OutputFolder::commit(OutputFile& recording) const {
  const std::string fresh = staged("");
  const std::string earlier = workspace_ + "/old";
  if (rename(path_.c_str(), earlier.c_str()) != 0 && errno != ENOENT) throw file_error("replace", path_, errno);
  try {
    if (!fs::is_empty(fresh) && rename(fresh.c_str(), path_.c_str()) != 0) throw file_error("create", path_, errno);
    recording.commit();
  } catch (...) {
    rename(path_.c_str(), fresh.c_str());
    rename(earlier.c_str(), path_.c_str());
    throw;
  }
}

}  // namespace jitprof::inject
