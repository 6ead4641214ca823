#pragma once

#include <future>

#include "symbols/frame.h"
#include "symbols/notes.h"
#include "symbols/process_table.h"

namespace jitprof::symbols {

/// Names kernel code from /proc/kallsyms, which is read when first needed, and only if it is the recorded kernel's.
class KernelFrames {
 public:
  KernelFrames(const perfdata::Recording& recording, FrameTable& frames, Notes& notes)
      : recording_(recording), frames_(frames), notes_(notes) {}

  /// Starts reading on another thread, for a later frame_at(). `kernel` is the process perfdata::kKernelPid.
  void prepare(const Process& kernel);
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

  // Each gives the cause if there are no symbols to use.
  std::string_view start_reading(const Process& kernel);
  std::string_view finish_reading();

  bool is_recorded_build(const FileIdentity& image) const;
  void read_symbols();
  const Symbol* symbol_at(uint64_t address) const;

  const perfdata::Recording& recording_;
  FrameTable& frames_;
  Notes& notes_;
  std::optional<std::string_view> failure_;  ///< nullopt before prepare()
  std::string text_;
  std::vector<Symbol> symbols_;  ///< by address
  uint64_t shift_ = 0;           ///< from the recorded addresses to today's, which each boot picks at random
  std::string anchor_name_;      ///< a symbol whose address the recording has
  uint64_t anchor_address_ = 0;
  std::future<void> reading_;  ///< last, so that it is waited for before the members that it fills are destroyed
};

}  // namespace jitprof::symbols
