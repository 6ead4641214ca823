#pragma once

#include <map>

#include "perfdata/time_conversion.h"
#include "symbols/jit_dump.h"

namespace jitprof::symbols {

/// What a recording says of one dump.
struct DumpReference {
  std::string stored_path;
  uint64_t inode = 0;               ///< 0 if unknown
  uint64_t process_started_at = 0;  ///< 0 if unknown
  uint64_t mapped_at = 0;           ///< 0 if before the recording

  bool searched = false;
  const JitDump* dump = nullptr;  ///< once searched, null if it is gone

  /// The recorder's dump of frames with no machine code, as against a runtime's.
  bool defines_reserved_addresses() const;
};

/// The places to look for a file that lay at `stored_path`, best first: in `jit_folder`, then that path itself.
std::vector<std::string> places_for(const std::string& jit_folder, const std::string& stored_path);

/// The first of those places, relative to the folder.
std::string name_in_folder(std::string_view stored_path);

/// Finds, checks and owns a recording's dumps. None is opened before it is needed.
class DumpFinder {
 public:
  explicit DumpFinder(const perfdata::Recording& recording) : recording_(recording) {}

  /// Null if the dump is gone. Throws Error if it is unreadable, foreign, or on another clock than the recording.
  const JitDump* find(DumpReference& reference);
  /// As find(), but a dump that is gone is an Error too.
  const JitDump& require(DumpReference& reference);

  /// Those that find() has returned, in that order.
  const std::vector<const JitDump*>& used() const { return used_; }

 private:
  const JitDump& open(const std::string& path);
  void check_clock(const JitDump& dump) const;
  uint64_t time_of_cycles(uint64_t cycles, const std::string& dump_path);

  const perfdata::Recording& recording_;
  std::optional<perfdata::TimeConversion> conversion_;
  std::map<std::string, JitDump> open_;
  std::vector<const JitDump*> used_;
};

}  // namespace jitprof::symbols
