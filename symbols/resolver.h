#pragma once

// The one way from (process, time, address) to frames, so that no two commands disagree.

#include <span>

#include "symbols/callchain.h"
#include "symbols/elf_file.h"
#include "symbols/frame.h"
#include "symbols/process_table.h"
#include "symbols/site.h"
#include "symbols/symbol_store.h"
#include "symbols/used_file.h"

namespace jitprof::symbols {

struct ResolvedStack {
  std::span<const FrameId> frames;  ///< leaf first
  size_t leaf_size = 0;             ///< how many of them are those of the first address
  // While the process's version stays, that address and the others mean the same up to, not including, these times.
  uint64_t leaf_holds_until = kForever;
  uint64_t callers_hold_until = kForever;
};

class Resolver {
 public:
  /// `kernel_symbols` are those that the recorder kept, if any.
  Resolver(const perfdata::Recording& recording, SymbolStore& store, std::string kernel_symbols = "");
  ~Resolver();

  /// Give it each record, in time order, before resolving later addresses.
  ProcessTable& processes();

  /// At least one frame, innermost first; all but the last are inlined. An address with no name gives a frame
  /// "[unnamed: CAUSE]". Valid until the next call. Throws Error as ProcessTable::jit_code_at() does.
  std::span<const FrameId> frames_at(uint32_t pid, uint64_t time, CodeAddress address);

  /// For each address, a number that no resolver of the store gives again but for the same address with the same frames
  /// and site. Valid until the next call.
  std::span<const uint64_t> meanings_at(uint32_t pid, uint64_t time, std::span<const CodeAddress> addresses);
  /// Not cached.
  Site site_at(uint32_t pid, uint64_t time, CodeAddress address);
  /// As frames_at(), for any offset in a site's code and at any later time. Native code gets its lines and inlined
  /// functions, from the DWARF of its own file alone.
  std::vector<FrameId> frames_in(const MachineCode& code, uint64_t offset);
  const FrameTable& frames() const;

  /// The frames of all the sample's addresses, or of those up to the one that passes `most_frames`.
  /// Valid until the next call.
  ResolvedStack stack_of(const perfdata::Sample& sample, size_t most_frames = SIZE_MAX);

  /// An address that stands for a frame such as "[incomplete: CAUSE]", for a callchain that is made while reading.
  uint64_t address_of_marker(std::string_view name);
  /// The recorded file behind a mapping; nullopt if it is missing or has changed.
  std::optional<ElfFile> open_file(const Mapping& mapping);

  /// What was amiss with the files that were needed so far, and the remedies.
  std::vector<std::string> notes() const;
  /// The libraries, images, dumps and maps that were needed so far.
  std::vector<UsedFile> used_files() const;
  /// The lines of the kernel's symbols that were needed so far.
  std::string used_kernel_symbols() const;

 private:
  class Implementation;

  std::unique_ptr<Implementation> implementation_;
};

}  // namespace jitprof::symbols
