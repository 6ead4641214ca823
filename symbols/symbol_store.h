#pragma once

// What the resolvers of one profile share, so that a library is read once however many recordings map it.

#include <map>
#include <memory>
#include <string>

#include "symbols/frame.h"

namespace jitprof::symbols {

class Kallsyms;
class LibraryFile;

struct Naming {
  Lines lines = Lines::kNone;
  Scopes scopes = Scopes::kRepaired;
  /// If not, each library and the kernel is one frame, and no symbol table is read.
  bool names_native_code = true;
};

class SymbolStore {
 public:
  /// Frames go into `frames`, which does not need the store afterwards.
  SymbolStore(FrameTable& frames, Naming naming);
  ~SymbolStore();

  FrameTable& frames() const { return frames_; }
  const Naming& naming() const { return naming_; }

  /// The ELF file that lies at `path` now, or this process's vDSO. Null if there is none. Valid as long as the store.
  LibraryFile* library_at(const std::string& path);
  const Kallsyms& running_kernel();

  /// A number that was not given before.
  uint64_t new_meaning() { return meanings_++; }

 private:
  /// Device, inode, size and time of modification.
  using FileKey = std::tuple<uint64_t, uint64_t, int64_t, int64_t, int64_t>;

  FrameTable& frames_;
  Naming naming_;
  std::map<FileKey, std::unique_ptr<LibraryFile>> libraries_;
  std::unique_ptr<Kallsyms> running_kernel_;
  uint64_t meanings_ = 0;
};

}  // namespace jitprof::symbols
