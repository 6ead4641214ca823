#pragma once

// The resolver's lower half: processes, threads, mappings and JIT code at a time, with no names of code.

#include <deque>
#include <set>
#include <unordered_map>

#include "perfdata/record_stream.h"
#include "symbols/address_map.h"
#include "symbols/dump_finder.h"

namespace jitprof::symbols {

/// Whether a mapping's path, as the kernel spells it, is that of memory in which a runtime can generate code.
bool is_anonymous(std::string_view path);

/// What a recording says of a mapped file, by which it can be told from a later file of the same name.
struct FileIdentity {
  std::string path;
  std::string build_id;  ///< raw bytes; empty if the mapping has none
  uint64_t inode = 0;

  auto operator<=>(const FileIdentity&) const = default;
};

FileIdentity identity_of(const perfdata::Mmap& mmap);

/// Where the recorder keeps what it could save of a library that was deleted once it was loaded.
std::string library_copy_path(const std::string& jit_folder, const FileIdentity& library);

/// The subfolder of F.jit/ in which an archive has whole libraries, named as those copies are.
inline constexpr std::string_view kArchivedFolder = "archived";
/// Where in F.jit/ an archive has the lines of /proc/kallsyms that the samples need.
inline constexpr std::string_view kArchivedKernelSymbols = "archived/kallsyms";

/// Empty if the folder has none.
std::string archived_kernel_symbols(const std::string& jit_folder);

struct Mapping {
  const FileIdentity* file = nullptr;  ///< null for anonymous memory; equal files have equal pointers
  uint64_t address = 0;                ///< where `file_offset` is mapped
  uint64_t file_offset = 0;

  uint64_t file_offset_of(uint64_t inner_address) const { return inner_address - address + file_offset; }
};

struct Process {
  /// Changes whenever an address may have got another meaning, other than by JIT code's own timeline. Never reused.
  uint32_t version = 0;
  uint64_t started_at = 0;  ///< its fork or latest exec; 0 if before the recording
  bool is_jvm = false;
  AddressMap<Mapping> mappings;
  /// The jitted-PID-N.so files that have no dump beside them. Kept apart, so that anonymous memory cannot hide them.
  AddressMap<Mapping> images;
  std::vector<DumpReference*> dumps;  ///< oldest first

  /// Null in anonymous memory and outside all mappings, which is where JIT code can be.
  const Mapping* file_at(uint64_t address) const;
};

/// Whether a path ends in jitted-PID-INDEX.so, as the images of perf's inject and ours do.
bool is_image_path(std::string_view path);

class ProcessTable {
 public:
  explicit ProcessTable(const perfdata::Recording& recording) : recording_(recording), finder_(recording) {}

  /// Takes the recording's records in time order, and ignores those that change no process. Throws Error.
  void apply(const perfdata::Record& record);

  /// An unknown pid has no mappings. perfdata::kKernelPid has the kernel's.
  const Process& process(uint32_t pid) { return processes_[pid]; }
  /// Empty if unknown. A process's name is that of the thread whose tid is its pid. Valid as long as the table.
  std::string_view thread_name(uint32_t tid) const;

  /// The JIT code at a user-space address from for_each_address(); none if a file is mapped there.
  /// Throws Error if the process's dump is needed and is missing, foreign, or on another clock.
  JitHit jit_code_at(uint32_t pid, uint64_t time, uint64_t address);

  /// The dumps that were needed so far.
  const std::vector<const JitDump*>& dumps() const { return finder_.used(); }
  /// Adds to dumps() those that no sample needed. Throws Error if one is missing.
  void require_all_dumps() {
    for (DumpReference& reference : references_) finder_.require(reference);
  }

 private:
  void add_mapping(const perfdata::Mmap& mmap, uint64_t time);
  void add_dump(Process& process, const DumpReference& reference);
  bool add_dump_of_image(Process& process, const perfdata::Mmap& mmap, uint64_t time);
  void rename(const perfdata::Comm& comm, uint64_t time);
  void fork(const perfdata::Task& task);
  Mapping file_mapping(const perfdata::Mmap& mmap);

  const perfdata::Recording& recording_;
  DumpFinder finder_;
  std::unordered_map<uint32_t, Process> processes_;
  std::unordered_map<uint32_t, std::string_view> thread_names_;
  std::set<std::string> names_;
  std::set<FileIdentity> files_;
  std::deque<DumpReference> references_;
  /// By stored path and the process's start.
  std::map<std::pair<std::string, uint64_t>, DumpReference> dumps_beside_images_;
  uint32_t last_version_ = 0;
};

}  // namespace jitprof::symbols
