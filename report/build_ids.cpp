#include "report/build_ids.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "profile/load.h"
#include "symbols/library_file.h"
#include "symbols/native_frames.h"
#include "symbols/running_kernel.h"

namespace jitprof::report {
namespace {

using symbols::FileIdentity;

struct ListedFile {
  std::string path;
  std::string build_id;
  /// As its mappings describe it, which is what its copies are named after.
  std::set<FileIdentity> mapped_as;
};

/// Those in the header, then those whose id only a mapping has.
std::vector<ListedFile> files_of(const perfdata::Recording& recording, bool reads_mappings) {
  std::vector<ListedFile> files;
  std::multimap<std::string, size_t, std::less<>> by_path;
  const auto add = [&](std::string_view path, std::string_view build_id) {
    files.push_back({std::string(path), std::string(build_id)});
    return by_path.emplace(path, files.size() - 1);
  };
  for (const perfdata::FileBuildId& listed : recording.features().build_ids)
    add(listed.path, text_of(listed.id.bytes()));
  perfdata::RecordStream stream(recording);
  while (const perfdata::Record* record = reads_mappings ? stream.next() : nullptr) {
    if (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) continue;
    FileIdentity file =
        symbols::identity_of(checked(perfdata::decode_mmap(record->bytes, recording.order()), recording, *record));
    if (file.path.starts_with(symbols::kKernelLibrary)) file.path = symbols::kKernelLibrary;
    auto [known, end] = by_path.equal_range(file.path);
    while (known != end && !file.build_id.empty() &&
           !symbols::is_same_build_id(files[known->second].build_id, bytes_of(file.build_id))) {
      ++known;
    }
    if (known == end && file.build_id.empty()) continue;
    files[(known != end ? known : add(file.path, file.build_id))->second].mapped_as.insert(file);
  }
  return files;
}

bool is_here(const ListedFile& file, const perfdata::Recording& recording) {
  const std::string folder = jit_folder_of(recording.path());
  if (file.path == symbols::kKernelLibrary) {
    const auto summary = jitdump::read_summary_of(folder, recording.events().front().ids);
    return (summary && !summary->kernel_symbols.empty()) || !symbols::archived_kernel_symbols(folder).empty() ||
           symbols::is_same_build_id(file.build_id, bytes_of(symbols::running_kernel_build_id()));
  }
  std::vector<std::string> places = {file.path};
  if (symbols::is_image_path(file.path)) places = symbols::places_for(folder, file.path);
  for (const FileIdentity& identity : file.mapped_as) {
    std::ranges::copy(symbols::places_for_library(folder, identity), std::back_inserter(places));
  }
  return std::ranges::any_of(places, [&](const std::string& place) {
    const std::optional<symbols::ElfFile> found = symbols::open_library(place);
    return found && symbols::is_same_build_id(file.build_id, found->build_id());
  });
}

/// The paths of the libraries that are on some stack. The images of JIT code are all behind kJitLibrary.
std::set<std::string, std::less<>> sampled_paths(const perfdata::Recording& recording) {
  const profile::Profile profile = profile::load(recording, {.names_native_code = false, .keeps_threads = false});
  std::set<std::string, std::less<>> paths;
  for (symbols::FrameId id = 0; id < profile.frames.size(); ++id) paths.emplace(profile.frames[id].library);
  return paths;
}

}  // namespace

std::string build_id_list(perfdata::Recordings recordings, BuildIdChoice choice) {
  std::string text;
  std::set<std::string> lines;
  for (const perfdata::Recording& recording : recordings) {
    const auto sampled = choice.only_sampled ? std::optional(sampled_paths(recording)) : std::nullopt;
    for (const ListedFile& file : files_of(recording, choice.only_missing || recording.features().build_ids.empty())) {
      if (sampled && !sampled->contains(symbols::is_image_path(file.path) ? symbols::kJitLibrary : file.path)) continue;
      if (choice.only_missing && is_here(file, recording)) continue;
      const std::string line =
          fmt::format("{:<40} {}\n", symbols::hex_of(bytes_of(file.build_id)), printable(file.path));
      if (lines.insert(line).second) text += line;
    }
  }
  return text;
}

}  // namespace jitprof::report
