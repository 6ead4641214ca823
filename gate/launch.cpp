#include "gate/launch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "jitdump/summary.h"
#include "recorder/process/process_times.h"

namespace jitprof::gate {
namespace {

constexpr uint64_t kReadinessInterval = 50 * kNsPerMs;
constexpr size_t kShownOutput = 2000;
constexpr size_t kShownLines = 10;

std::vector<std::string> in_shell(const std::string& command) { return {"/bin/sh", "-c", command}; }

uint64_t changed_at(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ctim.tv_sec * kNsPerSecond + status.st_ctim.tv_nsec : 0;
}

}  // namespace

Launch::Launch(const LaunchOptions& options, Children& children, std::string command, const std::string& stem)
    : options_(options),
      children_(children),
      command_(std::move(command)),
      recording_(stem + ".data"),
      log_path_(stem + ".log"),
      log_(open_file(log_path_, O_WRONLY | O_CREAT | O_TRUNC)),
      work_file_changed_at_(changed_at(options.work_file)) {}

void Launch::fail(const std::string& cause, const std::string& remedy) const {
  std::string text = fmt::format("{} All output is in {}.", remedy, printable(log_path_));
  const std::vector<std::string_view> lines = split(last_output_, "\r\n");
  for (const std::string_view line : std::span(lines).last(std::min(lines.size(), kShownLines)))
    text += "\n  | " + printable(line);
  throw Error(cause, text);
}

Child& Launch::start(const std::vector<std::string>& words, WorkReader* reader) {
  return children_.start(words, [this, reader](std::string_view output) {
    write_bytes(log_, log_path_, bytes_of(output));
    if (reader != nullptr) reader->feed(output);
    last_output_.append(output).erase(0, last_output_.size() - std::min(last_output_.size(), kShownOutput));
  });
}

Child& Launch::start_recorder(WorkReader* reader) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<std::string> words = {self, "record",
                                    "-q", "--no-kallsyms",
                                    "-o", recording_,
                                    "-e", options_.event,
                                    "-F", std::to_string(options_.frequency)};
  if (options_.event == "alloc") words.push_back("--alloc-interval=" + options_.alloc_interval);
  words.insert(words.end(), {"--", "/bin/sh", "-c", command_});
  recorder_ = &start(words, reader);
  return *recorder_;
}

uint64_t Launch::deadline() const { return now_ns() + static_cast<uint64_t>(options_.timeout_seconds * kNsPerSecond); }

int Launch::await(const Child& child, const std::string& command) {
  if (!children_.wait_for(child, deadline())) {
    fail(fmt::format("'{}' did not end within {} s", command, options_.timeout_seconds),
         "If it needs longer, raise --timeout.");
  }
  return *child.status;
}

void Launch::require_success(const Child& child, const std::string& command) {
  if (const int status = await(child, command)) {
    fail(fmt::format("'{}' failed with status {}", command, status), "The gate judges only commands that succeed.");
  }
}

// Each process's time includes the children that it has waited for, so the living ones add up to all.
Moment Launch::now() const {
  Moment moment{.time_ns = now_ns()};
  for (const pid_t pid : descendants_of(recorder_->pid))
    moment.cpu_ns += recorder::cpu_time_of(pid).value_or(recorder::CpuTime()).total_ns();
  return moment;
}

LaunchLog Launch::log_of(WorkReader& reader, Moment start, std::optional<Moment> end) {
  const std::optional<jitdump::Summary> summary = jitdump::read_summary(jit_folder_of(recording_));
  if (!summary) fail(recording_ + " was not finished", "The recorder may have been killed.");
  LaunchLog log{.event_id = summary->event_id};
  try {
    log.windows = reader.finish(start, end.value_or(Moment{now_ns(), summary->user_ns + summary->system_ns}));
  } catch (const Error& error) {
    fail(error.what(), error.remedy());
  }
  if (options_.work_file.empty()) return log;
  const std::optional<std::string> count = read_file(options_.work_file);
  if (!count || changed_at(options_.work_file) == work_file_changed_at_) {
    fail("the command did not write " + options_.work_file, "Have each launch write its count of work there.");
  }
  log.windows.front().work = parse_work(*count, options_.work_file);
  if (log.windows.front().work == 0) fail(options_.work_file + " says that no work was done", "Mend the command.");
  return log;
}

// Short slices, since a benchmark may set itself a new deadline for each round.
void Launch::hold_back() {
  constexpr uint64_t kRunning = 15 * kNsPerMs;
  constexpr uint64_t kStopped = 10 * kNsPerMs;
  const uint64_t limit = deadline();
  while (!children_.wait_for(*recorder_, now_ns() + kRunning) && now_ns() < limit) {
    const std::vector<pid_t> stopped = descendants_of(recorder_->pid);
    for (const pid_t pid : stopped) kill(pid, SIGSTOP);
    children_.wait_for(*recorder_, now_ns() + kStopped);
    for (const pid_t pid : stopped) kill(pid, SIGCONT);
  }
}

LaunchLog Launch::run_command(bool holds_back) {
  WorkReader reader(options_.patterns, false, [this] { return now(); });
  const Moment start{.time_ns = now_ns()};
  const Child& recorder = start_recorder(&reader);
  if (holds_back) hold_back();
  require_success(recorder, command_);
  return log_of(reader, start, std::nullopt);
}

void Launch::require_running_service() const {
  if (!recorder_->status) return;
  fail(fmt::format("the service '{}' ended by itself, with status {}", command_, *recorder_->status),
       "It must run in the foreground until the gate stops it.");
}

void Launch::await_readiness() {
  const uint64_t limit = deadline();
  while (await(start(in_shell(options_.ready), nullptr), options_.ready) != 0) {
    children_.wait_for(*recorder_, now_ns() + kReadinessInterval);
    require_running_service();
    if (now_ns() < limit) continue;
    fail(fmt::format("the service was not ready within {} s", options_.timeout_seconds),
         "Check --ready, or raise --timeout.");
  }
}

LaunchLog Launch::run_service() {
  if (await(start(in_shell(options_.ready), nullptr), options_.ready) == 0) {
    fail(fmt::format("'{}' succeeds before the service has started", options_.ready),
         "Stop the service that is running, or the load would go to it.");
  }
  start_recorder(nullptr);
  await_readiness();
  if (!options_.warm_up.empty()) require_success(start(in_shell(options_.warm_up), nullptr), options_.warm_up);

  WorkReader reader(options_.patterns, true, [this] { return now(); });
  const Moment start_of_load = now();
  require_success(start(in_shell(options_.load), &reader), options_.load);
  const Moment end_of_load = now();
  require_running_service();
  children_.stop_under(recorder_->pid);
  await(*recorder_, command_);
  return log_of(reader, start_of_load, end_of_load);
}

}  // namespace jitprof::gate
