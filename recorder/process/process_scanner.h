#pragma once

#include <map>
#include <set>

#include "base/encoder.h"
#include "recorder/stream.h"

namespace jitprof::recorder {

/// Makes from /proc the records that the kernel does not send: of what was there before its events were opened, and
/// of everything where there are none.
class ProcessScanner {
 public:
  /// Records go to `stage`, with the trailer that `attr` asks for.
  ProcessScanner(const perf_event_attr& attr, Stage& stage) : attr_(attr), stage_(stage) {}

  /// Describes its threads and mappings, or on a later call those that are new. Time 0 is before the recording.
  void scan(uint32_t pid, uint64_t time);

  // The rest is for following processes with no events at all.

  /// For a program that has just started.
  void scan_new_program(uint32_t pid, uint64_t time);
  /// Describes the libraries that were loaded meanwhile.
  void scan_new_mappings(uint64_t time);
  /// Describes the threads that have started meanwhile. The more there are, the less often it looks.
  void scan_new_threads(uint64_t time);
  /// Describes a thread unless it is known.
  void add_thread(uint32_t pid, uint32_t tid, uint64_t time);
  /// Someone else has described it.
  void expect_thread(uint32_t pid, uint32_t tid, uint64_t time);
  /// Reports the threads that had ended by the previous call, so that their last samples are through.
  void sweep(uint64_t time);

 private:
  struct Process {
    std::set<uint32_t> threads;
    /// Address, inode and offset.
    std::set<std::array<uint64_t, 3>> mappings;
    std::set<uint32_t> ended;
    uint64_t library_size = UINT64_MAX;
    uint64_t next_listing = 0;
    bool has_generated_code = false;
  };

  void scan_mappings(uint32_t pid, Process& process, uint64_t time);
  bool fork_thread(uint32_t pid, uint32_t tid, uint64_t time);
  void identify(perfdata::Mmap& mapping);
  void deliver();

  perf_event_attr attr_;
  Stage& stage_;
  Encoder record_;
  std::map<uint32_t, Process> processes_;
  /// By device and inode, for the files that were mapped before the recording.
  std::map<std::array<uint64_t, 3>, perfdata::BuildId> build_ids_;
};

}  // namespace jitprof::recorder
