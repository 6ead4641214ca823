#pragma once

#include "symbols/frame.h"
#include "symbols/kallsyms.h"
#include "symbols/notes.h"
#include "symbols/process_table.h"
#include "symbols/symbol_store.h"

namespace jitprof::symbols {

/// Names kernel code from the symbols that the recorder or an archive kept, or else from /proc/kallsyms if that is the
/// recorded kernel's.
class KernelFrames {
 public:
  KernelFrames(const perfdata::Recording& recording, SymbolStore& store, std::string kept_symbols, Notes& notes)
      : recording_(recording),
        store_(store),
        frames_(store.frames()),
        notes_(notes),
        kept_(kept_symbols.empty() ? archived_kernel_symbols(jit_folder_of(recording.path()))
                                   : std::move(kept_symbols)) {}

  /// `kernel` is the process perfdata::kKernelPid.
  FrameId frame_at(const Process& kernel, uint64_t address);
  /// For an address that frame_at() has named.
  uint64_t offset_in_function(uint64_t address) const {
    return address + shift_ - symbols_->at(address + shift_).value().address;
  }
  /// A list that gives the same answers as frame_at() has given.
  std::string used_symbols() const;

 private:
  /// Gives the cause if there are no symbols to use.
  std::string_view read_symbols(const Process& kernel);
  bool is_recorded_build(const FileIdentity& image) const;

  const perfdata::Recording& recording_;
  SymbolStore& store_;
  FrameTable& frames_;
  Notes& notes_;
  std::optional<std::string_view> failure_;  ///< nullopt before the first address
  Kallsyms kept_;
  const Kallsyms* symbols_ = nullptr;
  std::optional<Kallsyms::Symbol> anchor_;
  std::vector<uint64_t> asked_;  ///< addresses in the list
  uint64_t shift_ = 0;           ///< from the recorded addresses to the list's; each boot picks them at random
};

}  // namespace jitprof::symbols
