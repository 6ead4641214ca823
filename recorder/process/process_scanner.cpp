#include "recorder/process/process_scanner.h"

#include <fmt/core.h>

#include <deque>

#include "jitdump/dump_reader.h"
#include "perfdata/record_encoder.h"
#include "recorder/process/mapped_file.h"
#include "recorder/process/proc_files.h"
#include "symbols/process_table.h"

namespace jitprof::recorder {
namespace {

/// A JVM maps its library, then its code cache, and only with both can the walker judge a dump's marker.
int rank_of(const perfdata::Mmap& mapping) {
  if (jitdump::pid_of_dump_path(mapping.path)) return 2;
  return symbols::is_anonymous(mapping.path) ? 1 : 0;
}

}  // namespace

void ProcessScanner::deliver() {
  const Encoder record = std::exchange(record_, Encoder());
  stage_.on_record(record.view());
}

void ProcessScanner::identify(perfdata::Mmap& mapping) {
  const auto [known, is_new] = build_ids_.try_emplace({mapping.device_major, mapping.device_minor, mapping.inode});
  if (const std::optional<MappedElf> found = is_new ? open_mapped_file(mapping) : std::nullopt) {
    known->second = perfdata::BuildId::of(found->file.build_id());
  }
  mapping.build_id = known->second;
}

void ProcessScanner::scan_mappings(uint32_t pid, Process& process, uint64_t time) {
  const uint64_t library_size = TaskStatus(pid).library_size();
  // A code cache is not counted in that size.
  if (std::exchange(process.library_size, library_size) == library_size && (process.has_generated_code || time == 0))
    return;
  // An inode's number is used again once its file is deleted.
  if (time != 0) build_ids_.clear();

  std::deque<std::string> paths;
  std::vector<perfdata::Mmap> added;
  std::set<std::array<uint64_t, 3>> present;
  for_each_code_mapping(pid, [&](perfdata::Mmap mapping) {
    const std::array key{mapping.address, mapping.inode, mapping.file_offset};
    present.insert(key);
    mapping.path = paths.emplace_back(mapping.path);
    if (!process.mappings.contains(key)) added.push_back(mapping);
  });
  process.mappings = std::move(present);
  std::ranges::stable_sort(added, {}, rank_of);
  for (perfdata::Mmap& mapping : added) {
    if (rank_of(mapping) == 0) identify(mapping);
    process.has_generated_code |= rank_of(mapping) == 1;
    perfdata::encode_mmap(record_, attr_, mapping, {.pid = pid, .tid = pid, .time = time});
    deliver();
  }
}

bool ProcessScanner::fork_thread(uint32_t pid, uint32_t tid, uint64_t time) {
  if (!processes_[pid].threads.insert(tid).second) return false;
  if (tid == pid) return true;
  const perfdata::Task task{
      .pid = pid, .parent_pid = pid, .tid = tid, .parent_tid = pid, .time = time, .synthesized = true};
  perfdata::encode_fork(record_, attr_, task, {.pid = pid, .tid = tid, .time = time});
  deliver();
  return true;
}

void ProcessScanner::expect_thread(uint32_t pid, uint32_t tid, uint64_t time) { fork_thread(pid, tid, time); }

void ProcessScanner::add_thread(uint32_t pid, uint32_t tid, uint64_t time) {
  if (!fork_thread(pid, tid, time)) return;
  const std::string name = short_name_of(tid);
  if (name.empty()) return;
  perfdata::encode_comm(record_, attr_, {.pid = pid, .tid = tid, .name = name}, {.pid = pid, .tid = tid, .time = time});
  deliver();
}

void ProcessScanner::scan(uint32_t pid, uint64_t time) {
  for (const uint32_t tid : threads_of(pid)) add_thread(pid, tid, time);
  scan_mappings(pid, processes_[pid], time);
}

void ProcessScanner::scan_new_program(uint32_t pid, uint64_t time) {
  Process& process = processes_[pid] = {.threads = {pid}};
  const std::string name = short_name_of(pid);
  perfdata::encode_comm(record_, attr_, {.pid = pid, .tid = pid, .name = name, .exec = true},
                        {.pid = pid, .tid = pid, .time = time});
  deliver();
  scan_mappings(pid, process, time);
}

void ProcessScanner::scan_new_mappings(uint64_t time) {
  for (auto& [pid, process] : processes_) scan_mappings(pid, process, time);
}

void ProcessScanner::scan_new_threads(uint64_t time) {
  // Listing takes about a microsecond for each.
  constexpr uint64_t kPausePerThread = 1'000'000;
  for (auto& [pid, process] : processes_) {
    if (time < process.next_listing) continue;
    for (const uint32_t tid : threads_of(pid)) add_thread(pid, tid, time);
    process.next_listing = time + process.threads.size() * kPausePerThread;
  }
}

void ProcessScanner::sweep(uint64_t time) {
  for (auto& [pid, process] : processes_) {
    for (const uint32_t tid : std::exchange(process.ended, {})) {
      process.threads.erase(tid);
      perfdata::encode_exit(record_, attr_,
                            {.pid = pid, .parent_pid = pid, .tid = tid, .parent_tid = pid, .time = time},
                            {.pid = pid, .tid = tid, .time = time});
      deliver();
    }
    const bool is_running = TaskStatus(pid).is_running();
    std::vector<uint32_t> listed = threads_of(pid);
    std::ranges::sort(listed);
    for (const uint32_t tid : process.threads) {
      // A listing passes over some threads while others end.
      if (!is_running || (!std::ranges::binary_search(listed, tid) && short_name_of(tid).empty()))
        process.ended.insert(tid);
    }
  }
  std::erase_if(processes_, [](const auto& entry) { return entry.second.threads.empty(); });
}

}  // namespace jitprof::recorder
