#pragma once

// The one way from (process, time, address) to frames, so that no two commands disagree.

#include <span>

#include "symbols/callchain.h"
#include "symbols/elf_file.h"
#include "symbols/frame.h"
#include "symbols/process_table.h"
#include "symbols/site.h"

namespace jitprof::symbols {

class Resolver {
 public:
  /// Frames go into `frames`, which does not need the resolver afterwards.
  Resolver(const perfdata::Recording& recording, FrameTable& frames, Lines lines, Scopes scopes = Scopes::kRepaired,
           bool names_native_code = true);
  ~Resolver();

  /// Give it each record, in time order, before resolving later addresses.
  ProcessTable& processes();

  /// At least one frame, innermost first; all but the last are inlined. An address with no name gives a frame
  /// "[unnamed: CAUSE]". Valid until the next call. Throws Error as ProcessTable::jit_code_at() does.
  std::span<const FrameId> frames_at(uint32_t pid, uint64_t time, CodeAddress address);

  /// A number that is given again only for the same address with the same frames and site, so it can key a cache.
  uint64_t meaning_at(uint32_t pid, uint64_t time, CodeAddress address);
  /// Not cached.
  Site site_at(uint32_t pid, uint64_t time, CodeAddress address);
  /// As frames_at(), for any offset in a site's code and at any later time. Native code gets its lines and inlined
  /// functions, from the DWARF of its own file alone.
  std::vector<FrameId> frames_in(const MachineCode& code, uint64_t offset);
  const FrameTable& frames() const;

  /// The addresses that the latest stack_of() resolved, leaf first.
  std::span<const CodeAddress> latest_addresses() const;

  /// The frames of all the sample's addresses, leaf first. Valid until the next call.
  std::span<const FrameId> stack_of(const perfdata::Sample& sample);

  /// An address that stands for a frame such as "[incomplete: CAUSE]", for a callchain that is made while reading.
  uint64_t address_of_marker(std::string_view name);
  /// The recorded file behind a mapping; nullopt if it is missing or has changed.
  std::optional<ElfFile> open_file(const Mapping& mapping);

  /// What was amiss with the files that were needed so far, and the remedies.
  std::vector<std::string> notes() const;

 private:
  class Implementation;

  std::unique_ptr<Implementation> implementation_;
};

}  // namespace jitprof::symbols
