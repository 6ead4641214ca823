#include "base/progress.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>

#include "base/descriptor.h"

namespace jitprof {
namespace {

constexpr std::chrono::milliseconds kFirstDelay{500};
constexpr std::chrono::milliseconds kRedrawDelay{100};

/// The pipe's other end, such as a pager, may be drawing on the same terminal.
bool output_is_pipe() {
  struct stat output{};
  return fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
}

void overwrite_line(std::string_view text) {
  if (tcgetpgrp(STDERR_FILENO) == getpgrp()) write_fully(STDERR_FILENO, bytes_of(fmt::format("{}\r", text)), -1);
}

}  // namespace

Progress::Progress(std::string label, uint64_t total) : label_(std::move(label)), total_(std::max<uint64_t>(total, 1)) {
  if (label_.empty() || isatty(STDERR_FILENO) == 0 || output_is_pipe()) return;
  drawer_ = std::jthread([this](const std::stop_token& stop) { draw_until(stop); });
}

void Progress::draw_until(const std::stop_token& stop) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  std::string line;
  for (auto delay = kFirstDelay; !alarm.wait_for(lock, stop, delay, [&] { return stop.stop_requested(); });) {
    line = fmt::format("{} {:3}%", label_, 100 * done_.load(std::memory_order_relaxed) / total_);
    overwrite_line(line);
    delay = kRedrawDelay;
  }
  if (!line.empty()) overwrite_line(std::string(line.size(), ' '));
}

}  // namespace jitprof
