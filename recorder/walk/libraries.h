#pragma once

#include <map>

#include "hotspot/memory.h"
#include "symbols/process_table.h"
#include "unwind/x86_64_native.h"

namespace jitprof::recorder {

/// A mapped ELF file, shared by all processes that have it.
class Library {
 public:
  /// Null if the file cannot be read.
  const unwind::CallFrameTable* table() const { return table_.get(); }
  /// Readers will not find it at its path: it lies in a container, or was deleted.
  bool needs_copy() const { return static_cast<bool>(original_); }
  /// Puts it into the recording's folder, unless it is there. Throws Error.
  void keep_in(const std::string& jit_folder);

 private:
  friend class Libraries;

  symbols::FileIdentity identity_;
  std::unique_ptr<unwind::CallFrameTable> table_;
  Descriptor original_;
  std::string kept_in_;
};

class Libraries {
 public:
  /// `memory` is that of the mapping's process.
  std::shared_ptr<Library> of(const perfdata::Mmap& mapping, hotspot::Memory& memory);
  /// Closes those that nobody else holds.
  void forget_unused();

 private:
  std::map<symbols::FileIdentity, std::shared_ptr<Library>> libraries_;
};

}  // namespace jitprof::recorder
