#include "symbols/perf_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <charconv>
#include <filesystem>

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/record_stream.h"
#include "symbols/names.h"

namespace jitprof::symbols {
namespace {

/// Some five million functions. Any process can make a sparse file of any size.
constexpr off_t kLargestMap = 512 << 20;

constexpr std::string_view kBlanks = " \t\r";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kSharedFolder = "/tmp";
/// Files are dated by a clock that is up to one tick behind.
constexpr uint64_t kFileClockLag = 10 * kNsPerMs;
/// Allows for the wall clock's being adjusted after the recorder read it.
constexpr uint64_t kLongestWriteAfterExit = 100 * kNsPerMs;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::optional<uint64_t> take_hex(std::string_view& rest) {
  if (rest.starts_with("0x") || rest.starts_with("0X")) rest.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value, 16);
  if (error != std::errc() || end == rest.end() || kBlanks.find(*end) == std::string_view::npos) return std::nullopt;
  rest = trimmed({end, rest.end()});
  return value;
}

std::map<uint32_t, std::string> maps_in(std::string_view folder) {
  std::map<uint32_t, std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    uint32_t pid = 0;
    if (name.starts_with("perf-")) std::from_chars(&name[5], name.data() + name.size(), pid);
    if (name == fmt::format("perf-{}.map", pid)) paths[pid] = entry->path();
  }
  return paths;
}

/// When each pid's last program ran, on the recording's clock and on that of files.
class Lifetimes {
 public:
  struct Life {
    uint64_t start = 0;  ///< 0 if before the recording
    uint64_t end = 0;    ///< 0 if after it
  };

  explicit Lifetimes(const perfdata::Recording& recording) {
    perfdata::OrderedStream stream(recording);
    while (const perfdata::Record* record = stream.next()) add(recording, *record);
    find_wall_clock(recording);
  }

  const Life* find(uint32_t pid) const {
    const auto found = lives_.find(pid);
    return found != lives_.end() ? &found->second : nullptr;
  }

  bool includes(const Life& life, const timespec& written) const {
    const uint64_t time = ns_of(written);
    return time + kFileClockLag >= life.start + least_offset_ &&
           (life.end == 0 || time <= life.end + most_offset_ + kLongestWriteAfterExit);
  }

 private:
  template <typename Time>
  static uint64_t ns_of(const Time& time) {
    return time.tv_sec * kNsPerSecond + time.tv_nsec;
  }

  void add(const perfdata::Recording& recording, const perfdata::Record& record) {
    if (first_time_ == 0) first_time_ = record.time;
    last_time_ = std::max(last_time_, record.time);
    if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2) {
      lives_.try_emplace(checked(perfdata::decode_mmap(record.bytes, recording.order()), recording, record).pid);
    } else if (record.type == PERF_RECORD_COMM) {
      const auto comm = checked(perfdata::decode_comm(record.bytes, recording.order()), recording, record);
      if (comm.exec) lives_[comm.pid] = {.start = record.time};
    } else if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT) {
      const auto task = checked(perfdata::decode_task(record.bytes, recording.order()), recording, record);
      Life& life = lives_[task.pid];
      if (record.type == PERF_RECORD_EXIT) {
        if (task.pid == task.tid || life.end != 0) life.end = task.time;
      } else if (task.pid != task.parent_pid && !task.synthesized) {
        life = {.start = task.time};
      }
    }
  }

  // perf stores the wall clock only under -k. Otherwise, the file was made before its first record and written
  // after its last.
  void find_wall_clock(const perfdata::Recording& recording) {
    if (const std::optional<perfdata::ClockData>& clocks = recording.features().clock_data) {
      least_offset_ = most_offset_ = clocks->wall_ns - clocks->clock_ns;
      return;
    }
    struct statx file{};
    if (statx(AT_FDCWD, recording.path().c_str(), 0, STATX_BTIME | STATX_MTIME, &file) != 0) {
      file.stx_mtime.tv_sec = time(nullptr);  // standard input
    }
    most_offset_ = ns_of(file.stx_mtime) - last_time_ + kNsPerSecond;
    least_offset_ = most_offset_ - 3 * kNsPerSecond;
    if ((file.stx_mask & STATX_BTIME) != 0) {
      least_offset_ = std::min(ns_of(file.stx_btime) - first_time_, ns_of(file.stx_mtime) - last_time_);
    }
  }

  std::map<uint32_t, Life> lives_;
  uint64_t first_time_ = 0;
  uint64_t last_time_ = 0;
  // From the recording's clock to the wall clock.
  uint64_t least_offset_ = 0;
  uint64_t most_offset_ = 0;
};

}  // namespace

PerfMap::PerfMap(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t size = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trimmed(text.substr(0, size));
    if (!line.empty() && !add(line) && first_bad_line_ == 0) first_bad_line_ = number;
    text.remove_prefix(std::min(size + (text.substr(size).starts_with("\r\n") ? 2 : 1), text.size()));
  }
}

bool PerfMap::add(std::string_view line) {
  const std::optional<uint64_t> start = take_hex(line);
  const std::optional<uint64_t> size = take_hex(line);
  if (!start || !size || *size > UINT64_MAX - *start) return false;
  const uint64_t end = *start + *size;
  // One span from the first contested byte to the last, so that each line adds a bounded number of ranges.
  uint64_t contested_start = end;
  uint64_t contested_end = *start;
  functions_.for_each_in(*start, end, [&](const auto& earlier) {
    if (earlier.value.name == line) return;
    contested_start = std::min(contested_start, std::max(earlier.start, *start));
    contested_end = std::min(earlier.end, end);
  });
  functions_.assign(*start, end, {*start, line});
  functions_.assign(contested_start, contested_end, {});
  return true;
}

const PerfMap::Function* PerfMap::find(uint64_t address) const {
  const auto* range = functions_.find(address);
  return range != nullptr ? &range->value : nullptr;
}

void PerfMaps::collect() {
  const std::string own_folder = jit_folder_of(recording_.path());
  std::map<uint32_t, std::string> paths = maps_in(own_folder);
  paths.merge(maps_in(kSharedFolder));
  if (paths.empty()) return;
  const Lifetimes lifetimes(recording_);
  for (const auto& [pid, path] : paths) {
    const Lifetimes::Life* life = lifetimes.find(pid);
    if (life == nullptr) continue;
    // Anyone can put a link in /tmp, and what is read here is copied.
    const Descriptor place(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (!path.starts_with(own_folder + "/") && !lifetimes.includes(*life, status.st_mtim)) {
      notes_.add(
          fmt::format("{} was not written while process {} ran, so it is not used. If it is that process's, "
                      "put it in {}/.",
                      path, pid, own_folder));
    } else if (status.st_size > kLargestMap) {
      notes_.add(fmt::format("{} is over {} MB, so it is not used.", path, kLargestMap >> 20));
    } else if (std::optional<std::string> text = read_file(fmt::format("/proc/self/fd/{}", place.get()))) {
      files_[pid] = {.path = path, .text = std::move(*text), .process_started_at = life->start};
    } else {
      notes_.add(fmt::format("{} cannot be read, so the code that it names has no names.", path));
    }
  }
}

const std::map<uint32_t, PerfMaps::File>& PerfMaps::files() {
  if (!std::exchange(is_collected_, true)) collect();
  return files_;
}

const PerfMap::Function* PerfMaps::find(uint32_t pid, uint64_t process_started_at, uint64_t address) {
  if (!files().contains(pid)) return nullptr;
  File& file = files_[pid];
  if (process_started_at != file.process_started_at) return nullptr;
  if (!file.map && file.map.emplace(file.text).first_bad_line() != 0) {
    notes_.add(fmt::format("Line {} of {} is not START SIZE NAME, with numbers in hex. Such lines are left out.",
                           file.map->first_bad_line(), file.path));
  }
  const PerfMap::Function* function = file.map->find(address);
  if (function != nullptr) check_name_size(function->name, file.path);
  return function;
}

std::vector<UsedFile> PerfMaps::used_files() const {
  std::vector<UsedFile> used;
  for (const auto& [pid, file] : files_) {
    if (file.map) used.push_back({file.path, std::string(base_name(file.path)), bytes_of(file.text)});
  }
  return used;
}

void keep_perf_maps(const perfdata::Recording& recording) {
  Notes unused;
  PerfMaps maps(recording, unused);
  for (const auto& [pid, file] : maps.files()) {
    OutputFile copy(fmt::format("{}/{}", jit_folder_of(recording.path()), base_name(file.path)));
    copy.write(file.text);
    copy.commit();
  }
}

}  // namespace jitprof::symbols
