#include "recorder/wall/thread_probe.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/uio.h>

#include <array>
#include <cstdlib>

#include "base/text.h"

namespace jitprof::recorder {
namespace {

constexpr int kAttempts = 3;

/// Empty, with errno set, on failure. A zero follows the text.
std::string_view read_text(const Descriptor& file, std::span<char> buffer) {
  const ssize_t size = std::max<ssize_t>(pread(file.get(), buffer.data(), buffer.size() - 1, 0), 0);
  buffer[size] = '\0';
  return {buffer.data(), static_cast<size_t>(size)};
}

// The line is "running", or the call's number, its arguments if it is in one, sp and pc.
std::optional<Sleep> parse_sleep(std::string_view line) {
  const std::vector<std::string_view> words = split(line, " ");
  if (words.size() < 3) return std::nullopt;
  const auto number = [](std::string_view word) { return std::strtoull(std::string(word).c_str(), nullptr, 0); };
  return Sleep{.system_call = static_cast<int64_t>(number(words.front())),
               .sp = number(words[words.size() - 2]),
               .pc = number(words.back())};
}

/// Valid until the next call. Unlike /proc/PID/mem, this does not force its way through guard pages.
Bytes read_stack(uint32_t tid, uint64_t sp) {
  static std::array<uint8_t, Sleep::kMostStackBytes> buffer;
  const iovec local{buffer.data(), buffer.size()};
  const iovec remote{reinterpret_cast<void*>(sp), buffer.size()};
  return Bytes(buffer).first(std::max<ssize_t>(process_vm_readv(static_cast<pid_t>(tid), &local, 1, &remote, 1, 0), 0));
}

}  // namespace

ThreadProbe::ThreadProbe(uint32_t pid, uint32_t tid) : pid_(pid), tid_(tid), times_(open_file("schedstat")) {}

Descriptor ThreadProbe::open_file(const char* name) const {
  return Descriptor(open(fmt::format("/proc/{}/task/{}/{}", pid_, tid_, name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::optional<SchedulerTimes> ThreadProbe::times() const {
  std::array<char, 80> buffer;
  if (read_text(times_, buffer).empty()) return std::nullopt;
  char* next = buffer.data();
  const auto number = [&] { return std::strtoull(next, &next, 10); };
  return SchedulerTimes{.run_ns = number(), .runnable_ns = number(), .runs = number()};
}

ThreadProbe::Finding ThreadProbe::read_sleep(SchedulerTimes& times, bool with_kernel_stack, Sleep& sleep) const {
  const Descriptor place = open_file("syscall");
  if (!place) return errno == EACCES ? Finding::kDenied : Finding::kAwake;
  std::array<char, 4096> buffer;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::string_view line = read_text(place, buffer);
    if (line.empty() && errno == EPERM) return Finding::kDenied;
    const std::optional<Sleep> found = parse_sleep(line);
    // One that is exiting has no registers.
    if (attempt == 0 && (!found || found->sp == 0)) return Finding::kAwake;
    if (attempt == 0) sleep = *found;
    // Taking another wait in this one's place would favour the long ones.
    const bool is_same_wait = found && found->sp == sleep.sp && found->pc == sleep.pc;
    const Bytes stack = is_same_wait ? read_stack(tid_, sleep.sp) : Bytes();
    if (is_same_wait && stack.empty() && errno == EPERM) return Finding::kDenied;

    // The count of runs grows as a thread gets a CPU, so an equal one proves that all of this is of one moment.
    const std::optional<SchedulerTimes> after = this->times();
    if (!after) break;
    if (std::exchange(times, *after).runs != after->runs || !is_same_wait) continue;
    sleep.stack.assign(stack.begin(), stack.end());
    if (with_kernel_stack) {
      const std::string_view text = read_text(open_file("stack"), buffer);
      if (this->times() == times) sleep.kernel_stack = text;
    }
    return Finding::kAsleep;
  }
  return Finding::kWokeMeanwhile;
}

}  // namespace jitprof::recorder
