#include "recorder/chunk_keeper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>

#include "base/clock.h"
#include "base/file.h"
#include "recorder/command.h"

namespace jitprof::recorder {
namespace {

namespace fs = std::filesystem;

uint64_t size_of(const std::string& recording, bool counts_shared_files) {
  uint64_t size = 0;
  const auto add = [&](const std::string& path) {
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0 && (status.st_nlink == 1 || counts_shared_files)) size += status.st_size;
  };
  add(recording);
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(jit_folder_of(recording), gone), end; entry != end;
       entry.increment(gone)) {
    add(entry->path());
  }
  return size;
}

}  // namespace

std::string new_chunk_path(const std::string& base) {
  constexpr uint64_t kStep = 10 * kNsPerMs;
  for (uint64_t now = now_ns(CLOCK_REALTIME);; now += kStep) {
    const auto seconds = static_cast<time_t>(now / kNsPerSecond);
    tm local{};
    std::array<char, 32> stamp{};
    strftime(stamp.data(), stamp.size(), "%Y%m%d%H%M%S", localtime_r(&seconds, &local));
    std::string path = fmt::format("{}.{}{:02}", base, stamp.data(), now % kNsPerSecond / kStep);
    if (access(path.c_str(), F_OK) != 0) return path;
  }
}

uint64_t own_size_of(const std::string& recording) { return size_of(recording, false); }

ChunkKeeper::~ChunkKeeper() {
  while (advance(true)) continue;
}

void ChunkKeeper::add(const std::string& path) {
  if (options_.reader) return options_.reader(path);
  const bool is_capped = options_.max_count != 0 || options_.max_total_size != 0;
  if (!is_capped && options_.command.empty()) return;
  if (!is_capped) std::erase_if(chunks_, [](const Chunk& chunk) { return !chunk.awaits_command; });
  chunks_.push_back({.path = path, .size = own_size_of(path), .awaits_command = !options_.command.empty()});
  advance(false);
  apply_caps();
}

// In a process group of its own, so that the Ctrl-C that ends the recording lets an upload finish.
void ChunkKeeper::start_command(Chunk& chunk) {
  chunk.awaits_command = false;
  command_path_ = chunk.path;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const std::array<const char*, 6> words = {"sh", "-c", options_.command.c_str(), "sh", chunk.path.c_str(), nullptr};
  const int error = posix_spawn(&command_, "/bin/sh", &files, &attributes, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return;
  command_ = 0;
  tell_(fmt::format("Cannot start /bin/sh for {}: {}.", chunk.path, std::strerror(error)));
}

bool ChunkKeeper::advance(bool waits) {
  if (int status = 0; command_ != 0 && waitpid(command_, &status, waits ? 0 : WNOHANG) != 0) {
    command_ = 0;
    if (status != 0)
      tell_(fmt::format("The command for {} ended with status {}.", command_path_, shell_status(status)));
    command_path_.clear();
    apply_caps();
  }
  for (Chunk& chunk : chunks_) {
    if (command_ == 0 && chunk.awaits_command) start_command(chunk);
  }
  return command_ != 0;
}

// The newest chunk always stays, and so does the one that a command is reading.
void ChunkKeeper::apply_caps() {
  if (chunks_.empty()) return;
  // Libraries from a container are one file, linked into each chunk.
  uint64_t total = size_of(chunks_.back().path, true);
  for (const Chunk& chunk : chunks_) total += &chunk != &chunks_.back() ? chunk.size : 0;
  const auto is_over = [&] {
    return (options_.max_count != 0 && chunks_.size() > options_.max_count + (command_ != 0 ? 1 : 0)) ||
           (options_.max_total_size != 0 && total > options_.max_total_size);
  };
  for (auto chunk = chunks_.begin(); chunk + 1 != chunks_.end() && is_over();) {
    if (chunk->path == command_path_) {
      ++chunk;
      continue;
    }
    if (chunk->awaits_command) tell_(fmt::format("Deleted {} before the command got to it.", chunk->path));
    std::error_code ignored;
    fs::remove(chunk->path, ignored);
    fs::remove_all(jit_folder_of(chunk->path), ignored);
    total -= chunk->size;
    chunk = chunks_.erase(chunk);
  }
}

}  // namespace jitprof::recorder
