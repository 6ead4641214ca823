#pragma once

#include <map>
#include <memory>

#include "symbols/elf_file.h"
#include "symbols/frame.h"
#include "symbols/notes.h"
#include "symbols/process_table.h"
#include "symbols/site.h"
#include "symbols/symbol_store.h"
#include "symbols/used_file.h"

namespace jitprof::symbols {

/// The build id that the recording's header lists for `path`; empty if it lists none.
std::string_view listed_build_id(const perfdata::Recording& recording, std::string_view path);

/// Whether `recorded`, which perf may have cut or padded to 20 bytes, is `actual`.
bool is_same_build_id(std::string_view recorded, Bytes actual);

/// Whether the recording names this machine's kernel release and host.
bool was_recorded_here(const perfdata::Recording& recording);

/// The places to look for a library, best first: an archive's copy, the recorded path, and the recorder's copy.
std::vector<std::string> places_for_library(const std::string& jit_folder, const FileIdentity& library);

/// Names the code in ELF files. A file is opened when first asked for, and only read if it is the recorded one.
class NativeFrames {
 public:
  NativeFrames(const perfdata::Recording& recording, SymbolStore& store, Notes& notes);
  ~NativeFrames();

  /// Appends at least one frame, innermost first. An image is a jitted-PID-N.so.
  void append(const Mapping& mapping, uint64_t address, bool is_image, std::vector<FrameId>& out);
  /// For an address that append() has named.
  Site site_at(const Mapping& mapping, uint64_t address, bool is_image) const;
  /// Reads the DWARF of that one file, whichever lines were asked for.
  void append_with_source(const MachineCode& code, uint64_t offset, std::vector<FrameId>& out);
  /// The file that append() reads for a library; nullopt if there is none.
  std::optional<ElfFile> open_again(const Mapping& mapping);
  std::vector<UsedFile> used_files() const;

 private:
  struct Library;

  std::unique_ptr<Library> open(const Mapping& mapping, bool is_image);
  bool is_recorded_file(const FileIdentity& identity, const std::string& path, Bytes build_id, bool is_image) const;
  void append_functions(Library& library, std::string_view symbol, uint64_t address, bool with_source,
                        std::vector<FrameId>& out);

  const perfdata::Recording& recording_;
  SymbolStore& store_;
  FrameTable& frames_;
  Notes& notes_;
  std::map<const FileIdentity*, std::unique_ptr<Library>> libraries_;
};

}  // namespace jitprof::symbols
