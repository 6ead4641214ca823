#include "recorder/output/chunk_keeper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>

#include "base/clock.h"
#include "base/file.h"
#include "recorder/process/command.h"

namespace jitprof::recorder {

namespace fs = std::filesystem;

ChunkSize size_of(const std::string& recording) {
  ChunkSize size;
  const auto add = [&](const fs::path& path, bool is_library) {
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0) (is_library ? size.libraries[status.st_ino] : size.own) += status.st_size;
  };
  add(recording, false);
  add(jit_folder_of(recording), false);
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(jit_folder_of(recording), gone), end; entry != end;
       entry.increment(gone)) {
    add(entry->path(), entry->path().extension() == ".so");
  }
  return size;
}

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

ChunkKeeper::~ChunkKeeper() {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM}) sigaddset(&awaited, number);
  while (tend()) {
    const int number = sigwaitinfo(&awaited, nullptr);
    if (number != SIGINT && number != SIGTERM) continue;
    kill(-command_, SIGTERM);
    tell_(fmt::format("Stopped the command for {}. It has not run for any later chunk.", command_path_));
    break;
  }
}

void ChunkKeeper::add(const std::string& path) {
  if (options_.reader) return options_.reader(path);
  const bool is_capped = options_.max_count != 0 || options_.max_total_size != 0;
  if (!is_capped && options_.command.empty()) return;
  if (!is_capped) std::erase_if(chunks_, [](const Chunk& chunk) { return !chunk.awaits_command; });
  chunks_.push_back({.path = path, .size = size_of(path), .awaits_command = !options_.command.empty()});
  tend();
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

bool ChunkKeeper::tend() {
  if (int status = 0; command_ != 0 && waitpid(command_, &status, WNOHANG) != 0) {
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

uint64_t ChunkKeeper::total_size() const {
  ChunkSize total;
  for (const Chunk& chunk : chunks_) {
    total.own += chunk.size.own;
    total.libraries.insert(chunk.size.libraries.begin(), chunk.size.libraries.end());
  }
  for (const auto& [inode, size] : total.libraries) total.own += size;
  return total.own;
}

// The newest chunk always stays, and so does the one that a command is reading.
void ChunkKeeper::apply_caps() {
  if (chunks_.empty()) return;
  const auto is_over = [&] {
    return (options_.max_count != 0 && chunks_.size() > options_.max_count + (command_ != 0 ? 1 : 0)) ||
           (options_.max_total_size != 0 && total_size() > options_.max_total_size);
  };
  for (auto chunk = chunks_.begin(); chunk + 1 != chunks_.end() && is_over();) {
    if (chunk->path == command_path_) {
      ++chunk;
      continue;
    }
    if (chunk->awaits_command) tell_(fmt::format("Deleted {} before the command got to it.", chunk->path));
    delete_recording(chunk->path);
    chunk = chunks_.erase(chunk);
  }
}

}  // namespace jitprof::recorder
