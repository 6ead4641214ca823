#pragma once

#include "symbols/frame.h"
#include "symbols/notes.h"
#include "symbols/process_table.h"

namespace jitprof::symbols {

/// Names kernel code from /proc/kallsyms, which is read when first needed, and only if it is the recorded kernel's.
class KernelFrames {
 public:
  KernelFrames(const perfdata::Recording& recording, FrameTable& frames, Notes& notes)
      : recording_(recording), frames_(frames), notes_(notes) {}

  /// `kernel` is the process perfdata::kKernelPid.
  FrameId frame_at(const Process& kernel, uint64_t address);
  /// For an address that frame_at() has named.
  uint64_t offset_in_function(uint64_t address) const {
    return address + shift_ - symbol_at(address + shift_)->address;
  }

 private:
  struct Symbol {
    uint64_t address;
    std::string_view name;    ///< empty where code ends
    std::string_view module;  ///< in brackets; empty in the kernel itself
  };

  /// Gives the cause if there are no symbols to use.
  std::string_view load(const Process& kernel);
  bool is_recorded_build(const FileIdentity& image) const;
  void parse_symbols();
  const Symbol* symbol_at(uint64_t address) const;

  const perfdata::Recording& recording_;
  FrameTable& frames_;
  Notes& notes_;
  std::optional<std::string_view> failure_;  ///< nullopt before load()
  std::string text_;
  std::vector<Symbol> symbols_;  ///< by address
  uint64_t shift_ = 0;           ///< from the recorded addresses to today's, which each boot picks at random
};

}  // namespace jitprof::symbols
