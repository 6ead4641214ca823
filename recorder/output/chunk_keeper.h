#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace jitprof::recorder {

/// Says a sentence to the user at once.
using Tell = std::function<void(const std::string&)>;

/// When a recording is cut into chunks, and what becomes of them. SIGUSR2 always cuts. 0 is no limit.
struct ChunkOptions {
  uint64_t interval_ns = 0;
  uint64_t size = 0;
  uint64_t max_count = 0;
  uint64_t max_total_size = 0;
  /// For sh, with the chunk's path as $1.
  std::string command;
  /// If set, takes over each finished chunk, in place of the caps and the command. It reads them on this machine and
  /// at once, so they get no copy of the kernel's symbols.
  std::function<void(const std::string& path)> reader;
};

/// As perf names them: BASE.YYYYMMDDHHMMSScc. No file has the name yet.
std::string new_chunk_path(const std::string& base);

struct ChunkSize {
  uint64_t own = 0;
  /// By inode, since chunks share their copies of libraries.
  std::map<uint64_t, uint64_t> libraries;
};

ChunkSize size_of(const std::string& recording);

/// Looks after this recording's finished chunks: runs the command on each in turn, and deletes the oldest past a cap.
class ChunkKeeper {
 public:
  ChunkKeeper(ChunkOptions options, Tell tell) : options_(std::move(options)), tell_(std::move(tell)) {}
  ChunkKeeper(const ChunkKeeper&) = delete;
  /// Waits for the commands, unless SIGINT or SIGTERM comes. Those must be blocked.
  ~ChunkKeeper();

  void add(const std::string& path);
  /// Often. It never waits. Returns whether a command runs.
  bool tend();

 private:
  struct Chunk {
    std::string path;
    ChunkSize size;
    bool awaits_command;
  };

  void start_command(Chunk& chunk);
  uint64_t total_size() const;
  void apply_caps();

  ChunkOptions options_;
  Tell tell_;
  std::deque<Chunk> chunks_;
  pid_t command_ = 0;
  std::string command_path_;
};

}  // namespace jitprof::recorder
