#include "symbols/dump_finder.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

namespace jitprof::symbols {
namespace {

/// A writer may map its marker before it stamps the header, and reports its first code later still.
constexpr uint64_t kHeaderDelayNs = kNsPerSecond;
constexpr uint64_t kFirstLoadDelayNs = 10 * kNsPerSecond;

/// Whether the dump was begun by this process, and not by one with the same pid in another recording.
bool fits_in_time(const JitDump& dump, const DumpReference& reference) {
  // Only our headers are sure to be on the records' clock: V8 stamps its header with the time of day.
  const bool is_ours = dump.side() != nullptr;
  if (!is_ours && dump.code().empty()) return true;
  const uint64_t begun_at = is_ours ? dump.dump().header.time : dump.code().front().load->time;
  if (begun_at < reference.process_started_at) return false;
  return reference.mapped_at == 0 || begun_at <= reference.mapped_at + (is_ours ? kHeaderDelayNs : kFirstLoadDelayNs);
}

std::string_view folder_name(std::string_view path) { return base_name(path.substr(0, path.rfind('/'))); }

}  // namespace

bool DumpReference::defines_reserved_addresses() const { return jitdump::is_frames_folder(folder_name(stored_path)); }

std::string name_in_folder(std::string_view stored_path) {
  return fmt::format("{}/{}", folder_name(stored_path), base_name(stored_path));
}

std::vector<std::string> places_for(const std::string& jit_folder, const std::string& stored_path) {
  const std::string_view name = base_name(stored_path);
  const std::string_view folder = folder_name(stored_path);
  std::vector<std::string> places = {fmt::format("{}/{}", jit_folder, name_in_folder(stored_path))};
  if (!jitdump::is_frames_folder(folder)) places.push_back(fmt::format("{}/{}", jit_folder, name));
  places.push_back(stored_path);
  return places;
}

const JitDump& DumpFinder::open(const std::string& path) {
  return open_.try_emplace(path, path, [&](uint64_t cycles) { return time_of_cycles(cycles, path); }).first->second;
}

uint64_t DumpFinder::time_of_cycles(uint64_t cycles, const std::string& dump_path) {
  if (!conversion_) conversion_ = perfdata::TimeConversion::of(recording_);
  if (conversion_) return conversion_->time_of(cycles);
  throw Error(fmt::format("{} is on another clock than {}: it is stamped with the CPU's counter, which the recording "
                          "does not relate to its own clock",
                          dump_path, recording_.path()),
              "Record again with jitprof record, or with perf record and no -k.");
}

void DumpFinder::check_clock(const JitDump& dump) const {
  for (const perfdata::Event& event : recording_.events()) {
    if ((event.attr.sample_type & PERF_SAMPLE_TIME) == 0) {
      throw Error(
          fmt::format("the samples of {} have no times, which its JIT dump {} needs", recording_.path(), dump.path()),
          "Record again with -k 1 and -T, or with jitprof record.");
    }
    if ((dump.dump().header.flags & jitdump::kArchTimestamps) != 0) continue;
    if (event.attr.use_clockid && event.attr.clockid == CLOCK_MONOTONIC) continue;
    throw Error(fmt::format("{} is on another clock than its JIT dump {}: it uses {}, not CLOCK_MONOTONIC",
                            recording_.path(), dump.path(),
                            event.attr.use_clockid ? fmt::format("clock {}", event.attr.clockid) : "perf's own clock"),
                "Record again with -k 1, or with jitprof record, where that is the default.");
  }
}

const JitDump* DumpFinder::find(DumpReference& reference) {
  if (reference.searched) return reference.dump;
  for (const std::string& path : places_for(jit_folder_of(recording_.path()), reference.stored_path)) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) continue;
    const bool is_mapped_file = status.st_ino == reference.inode;
    if (reference.dump != nullptr && !is_mapped_file) continue;
    const JitDump& dump = open(path);
    check_clock(dump);
    // Another runtime may compile its first code at any time, so there the inode is the better evidence.
    if (!fits_in_time(dump, reference) && !(is_mapped_file && dump.side() == nullptr)) continue;
    reference.dump = &dump;
    if (is_mapped_file) break;
  }
  reference.searched = true;
  if (reference.dump != nullptr && std::ranges::count(used_, reference.dump) == 0) used_.push_back(reference.dump);
  return reference.dump;
}

const JitDump& DumpFinder::require(DumpReference& reference) {
  if (const JitDump* dump = find(reference)) return *dump;
  const bool is_replaced = access(reference.stored_path.c_str(), F_OK) == 0;
  throw Error(fmt::format("JIT code was sampled, but its dump is missing: {} {}", reference.stored_path,
                          is_replaced ? "now belongs to another recording" : "cannot be found"),
              fmt::format("Keep a recording and its folder together: put the dump and its .side file in {}/, "
                          "or record again.",
                          printable(jit_folder_of(recording_.path()))));
}

}  // namespace jitprof::symbols
