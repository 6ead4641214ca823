#pragma once

// perf-PID.map, the older way for a runtime to name its code: lines of "START SIZE NAME", with no times.

#include <map>
#include <optional>

#include "base/file.h"
#include "perfdata/recording.h"
#include "symbols/address_map.h"
#include "symbols/notes.h"
#include "symbols/used_file.h"

namespace jitprof::symbols {

class PerfMap {
 public:
  struct Function {
    uint64_t start = 0;
    std::string_view name;  ///< empty where the map has several, since nothing tells which was there when
  };

  /// `text` must outlive the map.
  explicit PerfMap(std::string_view text);

  /// Null if no line holds the address.
  const Function* find(uint64_t address) const;
  /// Counted from 1; 0 if all can be read.
  size_t first_bad_line() const { return first_bad_line_; }

 private:
  bool add(std::string_view line);

  AddressMap<Function> functions_;
  size_t first_bad_line_ = 0;
};

/// The maps of a recording's processes: those in its folder, and those in /tmp that were written while they ran.
class PerfMaps {
 public:
  struct File {
    std::string path;
    std::string text;
    uint64_t process_started_at = 0;  ///< a map belongs to the last program that had its pid
    std::optional<PerfMap> map;
  };

  PerfMaps(const perfdata::Recording& recording, Notes& notes) : recording_(recording), notes_(notes) {}

  /// By pid. The first call reads the whole recording if there are any maps at all. Throws Error.
  const std::map<uint32_t, File>& files();
  /// Null if the process has no map, or its map lacks the address.
  const PerfMap::Function* find(uint32_t pid, uint64_t process_started_at, uint64_t address);
  std::vector<UsedFile> used_files() const;

 private:
  void collect();

  const perfdata::Recording& recording_;
  Notes& notes_;
  bool is_collected_ = false;
  std::map<uint32_t, File> files_;
};

/// Copies maps from /tmp into the recording's folder, so that the pair can move. Throws Error.
void keep_perf_maps(const perfdata::Recording& recording);

}  // namespace jitprof::symbols
