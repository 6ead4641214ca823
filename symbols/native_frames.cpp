#include "symbols/native_frames.h"

#include <fmt/core.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "symbols/library_file.h"

namespace jitprof::symbols {

std::string_view listed_build_id(const perfdata::Recording& recording, std::string_view path) {
  for (const perfdata::FileBuildId& listed : recording.features().build_ids) {
    if (listed.path == path && listed.machine_pid == perfdata::kKernelPid) return text_of(listed.id.bytes());
  }
  return {};
}

bool is_same_build_id(std::string_view recorded, Bytes actual) {
  return perfdata::BuildId::of(bytes_of(recorded)).data == perfdata::BuildId::of(actual).data;
}

bool was_recorded_here(const perfdata::Recording& recording) {
  utsname here{};
  uname(&here);
  return recording.features().os_release == here.release && recording.features().hostname == here.nodename;
}

std::vector<std::string> places_for_library(const std::string& jit_folder, const FileIdentity& library) {
  return {library_copy_path(fmt::format("{}/{}", jit_folder, kArchivedFolder), library), library.path,
          library_copy_path(jit_folder, library)};
}

struct NativeFrames::Library {
  Frame common;  ///< what all its frames share
  bool is_image = false;
  std::string unnamed_cause;
  LibraryFile* file = nullptr;                      ///< null if it is missing or has changed
  std::string path;                                 ///< of `file`
  std::unordered_map<const char*, FrameId> frames;  ///< by symbol, if no source is wanted

  /// In perf's images addresses are offsets, and old ones have no segment that covers all the code.
  uint64_t linked_address_of(uint64_t offset) const {
    return file->file().address_of(offset).value_or(is_image ? offset : UINT64_MAX);
  }
};

NativeFrames::NativeFrames(const perfdata::Recording& recording, SymbolStore& store, Notes& notes)
    : recording_(recording), store_(store), frames_(store.frames()), notes_(notes) {}

NativeFrames::~NativeFrames() = default;

bool NativeFrames::is_recorded_file(const FileIdentity& identity, const std::string& path, Bytes build_id,
                                    bool is_image) const {
  const std::string_view recorded =
      identity.build_id.empty() ? listed_build_id(recording_, identity.path) : identity.build_id;
  if (!recorded.empty()) return is_same_build_id(recorded, build_id);
  // An image is named after its process and load, and injecting once more writes it anew.
  if (is_image) return true;
  if (path == kVdso) return was_recorded_here(recording_);
  struct stat file{};
  struct stat recording{};
  if (stat(path.c_str(), &file) != 0) return false;
  if (stat(recording_.path().c_str(), &recording) == 0 &&
      std::pair(file.st_mtim.tv_sec, file.st_mtim.tv_nsec) >
          std::pair(recording.st_mtim.tv_sec, recording.st_mtim.tv_nsec)) {
    return false;
  }
  if (identity.inode == 0) return was_recorded_here(recording_);
  // An overlay file system puts its layer's number in the high bits of what stat gives.
  return static_cast<uint32_t>(file.st_ino) == static_cast<uint32_t>(identity.inode);
}

std::unique_ptr<NativeFrames::Library> NativeFrames::open(const Mapping& mapping, bool is_image) {
  const FileIdentity& identity = *mapping.file;
  auto library = std::make_unique<Library>();
  library->common = is_image ? Frame{.library = kJitLibrary, .kind = FrameKind::kCompiled}
                             : Frame{.library = identity.path, .kind = FrameKind::kNative};
  library->is_image = is_image;
  const std::string_view name = is_image ? "a jitted-PID-N.so" : base_name(identity.path);

  bool has_changed = false;
  const std::string folder = jit_folder_of(recording_.path());
  for (const std::string& path : is_image ? places_for(folder, identity.path) : places_for_library(folder, identity)) {
    // A 32-bit process has another vDSO than ours.
    LibraryFile* file = path == kVdso && mapping.address <= UINT32_MAX ? nullptr : store_.library_at(path);
    if (file == nullptr) continue;
    const bool is_copy = !is_image && path != identity.path;
    has_changed = !is_copy && !is_recorded_file(identity, path, file->file().build_id(), is_image);
    if (has_changed) continue;
    library->file = file;
    library->path = path;
    library->unnamed_cause = fmt::format("no symbol in {}", name);
    return library;
  }
  library->unnamed_cause = fmt::format("{} {}", name, has_changed ? "has changed" : "is missing");
  if (is_image) {
    notes_.add("Images of JIT code are missing or have changed. Inject the original recording again.");
  } else if (has_changed && identity.path != kVdso) {
    notes_.add(
        fmt::format("{} has changed since the recording and is not read. Restore it, or record again.", identity.path));
  }
  return library;
}

std::optional<ElfFile> NativeFrames::open_again(const Mapping& mapping) {
  std::unique_ptr<Library>& library = libraries_[mapping.file];
  if (library == nullptr) library = open(mapping, false);
  return open_library(library->path);
}

std::vector<UsedFile> NativeFrames::used_files() const {
  std::vector<UsedFile> used;
  for (const auto& [identity, library] : libraries_) {
    if (library->file == nullptr) continue;
    const std::string name =
        library->is_image ? name_in_folder(identity->path) : library_copy_path(std::string(kArchivedFolder), *identity);
    used.push_back({identity->path, name, content_of(library->file->file()), library->file->debug_file()});
  }
  return used;
}

void NativeFrames::append_functions(Library& library, std::string_view symbol, uint64_t address, bool with_source,
                                    std::vector<FrameId>& out) {
  std::vector<SourcePosition> positions(1);
  if (with_source) positions = library.file->debug_info().positions_at(address);
  for (const SourcePosition& position : positions) {
    const bool is_inlined = &position != &positions.back();
    const std::string_view spelling = is_inlined ? position.inlined_function : symbol;
    if (spelling.empty()) continue;
    const FunctionName& name = library.file->name_of(spelling);
    Frame frame = library.common;
    frame.name = name.name;
    frame.signature = name.signature;
    frame.marks = is_inlined ? kInlined : 0;
    if (store_.naming().lines != Lines::kNone)
      std::tie(frame.file, frame.line) = std::tie(position.file, position.line);
    out.push_back(frames_.intern(frame));
  }
}

void NativeFrames::append(const Mapping& mapping, uint64_t address, bool is_image, std::vector<FrameId>& out) {
  std::unique_ptr<Library>& library = libraries_[mapping.file];
  if (library == nullptr) library = open(mapping, is_image);
  if (library->file != nullptr) {
    const uint64_t linked_address = library->linked_address_of(mapping.file_offset_of(address));
    if (const std::string_view symbol = library->file->symbols().find(linked_address).name; !symbol.empty()) {
      if (is_image || store_.naming().lines == Lines::kAll)
        return append_functions(*library, symbol, linked_address, true, out);
      const auto [known, is_new] = library->frames.try_emplace(symbol.data());
      if (!is_new) return out.push_back(known->second);
      append_functions(*library, symbol, linked_address, false, out);
      known->second = out.back();
      return;
    }
  }
  out.push_back(frames_.intern_unnamed(library->unnamed_cause, library->common.kind, library->common.library));
}

Site NativeFrames::site_at(const Mapping& mapping, uint64_t address, bool is_image) const {
  const Library& library = *libraries_.at(mapping.file);
  const uint64_t offset = mapping.file_offset_of(address);
  const uint64_t linked_address = library.linked_address_of(offset);
  const SymbolTable::Function function = library.file->symbols().find(linked_address);
  Site site{linked_address - function.start};
  size_t size = 0;
  const char* content = elf_rawfile(library.file->file().get(), &size);
  if (offset < size && content[EI_CLASS] == ELFCLASS64) site.code = bytes_of({content + offset, size - offset});
  GElf_Ehdr header;
  if (offset >= size || site.offset > offset || gelf_getehdr(library.file->file().get(), &header) == nullptr)
    return site;
  site.whole = {
      .bytes = bytes_of(std::string_view(content, size).substr(offset - site.offset, function.end - function.start)),
      .elf_machine = header.e_machine,
      .address = address - site.offset,
      .mapping = mapping,
      .is_image = is_image,
      .linked_address = function.start};
  return site;
}

void NativeFrames::append_with_source(const MachineCode& code, uint64_t offset, std::vector<FrameId>& out) {
  Library& library = *libraries_.at(code.mapping.file);
  append_functions(library, library.file->symbols().find(code.linked_address).name, code.linked_address + offset, true,
                   out);
}

}  // namespace jitprof::symbols
