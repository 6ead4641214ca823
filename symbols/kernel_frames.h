#pragma once

#include "symbols/frame.h"
#include "symbols/kallsyms.h"
#include "symbols/notes.h"
#include "symbols/process_table.h"

namespace jitprof::symbols {

/// Names kernel code from the symbols that the recorder kept, or else from /proc/kallsyms if that is the recorded
/// kernel's.
class KernelFrames {
 public:
  KernelFrames(const perfdata::Recording& recording, FrameTable& frames, Notes& notes)
      : recording_(recording), frames_(frames), notes_(notes) {}

  /// `kernel` is the process perfdata::kKernelPid.
  FrameId frame_at(const Process& kernel, uint64_t address);
  /// For an address that frame_at() has named.
  uint64_t offset_in_function(uint64_t address) const {
    return address + shift_ - symbols_->at(address + shift_)->address;
  }

 private:
  /// Gives the cause if there are no symbols to use.
  std::string_view read_symbols(const Process& kernel);
  bool is_recorded_build(const FileIdentity& image) const;

  const perfdata::Recording& recording_;
  FrameTable& frames_;
  Notes& notes_;
  std::optional<std::string_view> failure_;  ///< nullopt before the first address
  std::optional<Kallsyms> symbols_;
  uint64_t shift_ = 0;  ///< from the recorded addresses to the list's; each boot picks them at random
};

}  // namespace jitprof::symbols
