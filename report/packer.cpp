#include "report/packer.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/progress.h"
#include "profile/load.h"
#include "report/tar_writer.h"
#include "symbols/debug_info.h"

namespace jitprof::report {
namespace {

namespace fs = std::filesystem;

fs::path place_of(const perfdata::Recording& recording) {
  return fs::absolute(recording.path() == "-" ? "perf.data" : recording.path()).lexically_normal();
}

/// The innermost folder that holds them all.
fs::path common_folder_of(perfdata::Recordings recordings) {
  fs::path folder = place_of(recordings.front()).parent_path();
  for (const perfdata::Recording& recording : recordings) {
    while (*place_of(recording).lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  return folder;
}

class Packer {
 public:
  Packer(bool keeps_dwarf, OutputFile& out) : keeps_dwarf_(keeps_dwarf), tar_(out) {}

  void add_recording(const profile::Source& source, const std::string& name) {
    const std::string own_folder = jit_folder_of(source.recording.path());
    folder_ = jit_folder_of(name);
    tar_.add_mapped(name, source.recording.file());
    for (const symbols::UsedFile& file : source.resolver->used_files()) {
      const bool is_in_folder = file.recorded_path.starts_with(own_folder + "/") && fs::exists(file.recorded_path);
      is_in_folder ? add_file(file.recorded_path.substr(own_folder.size()), file.recorded_path) : add_used_file(file);
    }
    if (const std::string symbols = source.resolver->used_kernel_symbols(); !symbols.empty()) {
      add(symbols::kArchivedKernelSymbols, bytes_of(symbols));
    }
    add_folder(own_folder);
    for (const symbols::JitDump* dump : source.resolver->processes().dumps()) {
      const std::string summary = jitdump::summary_path(fs::path(dump->path()).parent_path());
      const std::optional<std::string> text = summary.starts_with(own_folder + "/") ? std::nullopt : read_file(summary);
      if (text) add(symbols::name_in_folder(summary), bytes_of(*text));
    }
  }

  void finish() { tar_.finish(); }

 private:
  /// Empty if the archive has that name already.
  std::string claim(std::string_view name_in_folder) {
    // The name is made from a path in the recording, and must not lead out of the folder.
    const std::string name = folder_ + (fs::path("/") / name_in_folder).lexically_normal().string();
    return names_.insert(name).second ? name : "";
  }

  void add(std::string_view name_in_folder, Bytes content) {
    if (const std::string name = claim(name_in_folder); !name.empty()) tar_.add(name, content);
  }

  void add_file(std::string_view name_in_folder, const std::string& path) {
    if (const std::string name = claim(name_in_folder); !name.empty()) tar_.add_mapped(name, MappedFile(path).bytes());
  }

  /// Many chunks need the same libraries. `content` is asked for each `identity` once.
  void add_shared(const std::string& name_in_folder, const void* identity, const std::function<Bytes()>& content) {
    const std::string name = claim(name_in_folder);
    if (name.empty()) return;
    const auto [first, is_new] = first_names_.try_emplace(identity, name);
    is_new ? tar_.add(name, content()) : tar_.link(name, first->second);
  }

  void add_used_file(const symbols::UsedFile& file) {
    if (!file.name_in_folder.starts_with(symbols::kArchivedFolder)) return add(file.name_in_folder, file.content);
    add_shared(file.name_in_folder, file.content.data(), [&] { return file.content; });
    if (file.debug_file == nullptr) return;
    std::string symbols_only;
    add_shared(file.name_in_folder + std::string(symbols::kDebugSuffix), file.debug_file, [&] {
      // Without a build id, a debug file is known by the checksum of all its bytes.
      if (keeps_dwarf_ || file.debug_file->build_id().empty()) return symbols::content_of(*file.debug_file);
      return bytes_of(symbols_only = symbols::without_dwarf(*file.debug_file));
    });
  }

  void add_folder(const std::string& folder) {
    std::error_code error;
    if (!fs::exists(folder, error)) return;
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
      // A link could lead to any file.
      if (!entry->is_regular_file() || entry->is_symlink()) continue;
      add_file(entry->path().lexically_relative(folder).string(), entry->path());
    }
    if (error) throw file_error("read", folder, error.value());
  }

  bool keeps_dwarf_;
  TarWriter tar_;
  std::string folder_;  ///< in the archive, of the recording that is being added
  std::set<std::string> names_;
  std::map<const void*, std::string> first_names_;
};

}  // namespace

profile::Profile write_archive(perfdata::Recordings recordings, bool keeps_dwarf, OutputFile& out) {
  const fs::path common_folder = common_folder_of(recordings);
  profile::OpenProfile open({.keeps_threads = false, .shows_progress = false});
  Packer packer(keeps_dwarf, out);
  Progress progress("Packing", recordings.size());
  for (const perfdata::Recording& recording : recordings) {
    progress.reach(&recording - recordings.data());
    open.add({&recording, 1});
    packer.add_recording(open.sources().back(), place_of(recording).lexically_relative(common_folder));
  }
  packer.finish();
  return std::move(open.profile);
}

}  // namespace jitprof::report
