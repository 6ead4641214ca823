#include "gate/launcher.h"

#include <fmt/core.h>

#include <filesystem>
#include <random>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "gate/launch.h"
#include "gate/statistics.h"

namespace jitprof::gate {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarkName = ".jitprof-gate";

void require_own_or_empty(const fs::path& folder) {
  if (!fs::exists(folder) || fs::exists(folder / kMarkName) || (fs::is_directory(folder) && fs::is_empty(folder)))
    return;
  throw Error(folder.string() + " holds files that are not the gate's", "Choose another folder with -o.");
}

void prepare_folder(const std::string& name) {
  const fs::path folder = (fs::absolute(name) / "").lexically_normal().parent_path();
  require_own_or_empty(folder);
  if (fs::exists(folder / kMarkName)) {
    const fs::path old = folder.string() + ".old";
    require_own_or_empty(old);
    fs::remove_all(old);
    fs::rename(folder, old);
  }
  fs::create_directories(folder.parent_path());
  make_private_folder(folder);
  OutputFile(folder / kMarkName).commit();
  for (const char* side : kSideNames) make_private_folder(folder / side);
}

double seconds_of(const LaunchLog& log) {
  return static_cast<double>(log.windows.back().end_ns - log.windows.front().start_ns) / kNsPerSecond;
}

// A steady program and one that runs by the clock look alike. Held back, only the first makes up for the lost time.
bool does_fixed_work(const LaunchOptions& options, Children& children, double usual_seconds, double usual_cpu_ns) {
  constexpr double kLeastDelay = 1.25;
  constexpr double kLeastCpuTime = 0.85;
  const LaunchLog log = Launch(options, children, options.commands[1], options.folder + "/held-back").run_command(true);
  return seconds_of(log) > kLeastDelay * usual_seconds &&
         static_cast<double>(log.windows.front().cpu_ns) > kLeastCpuTime * usual_cpu_ns;
}

void show_progress(const std::string& text) {
  if (isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\r\x1b[K%s", text.c_str());
}

}  // namespace

// The JVM's start-up varies even where the benchmark's time is fixed, and more so on a busy host.
bool have_equal_times(const Series& seconds, double slack) {
  constexpr double kRelativeSpread = 0.015;
  constexpr double kStartUpSpread = 0.03;
  constexpr double kMostBetweenSides = 0.15;
  const auto is_steady = [&](std::span<const double> side) {
    const double usual = median(side);
    std::vector<double> deviations;
    deviations.reserve(side.size());
    for (const double time : side) deviations.push_back(std::abs(time - usual));
    return median(deviations) < slack * (kRelativeSpread * usual + kStartUpSpread);
  };
  return (is_steady(seconds.base()) || is_steady(seconds.head())) &&
         std::abs(median(seconds.head()) / median(seconds.base()) - 1) <
             kMostBetweenSides + (slack - 1) * kStartUpSpread / median(seconds.base());
}

void launch_all(const LaunchOptions& options) {
  // A bad pattern must not cost the earlier recordings their place.
  const WorkReader check(options.patterns, false, nullptr);
  prepare_folder(options.folder);
  Children children;
  std::random_device random;
  std::vector<std::pair<std::string, LaunchLog>> logs;
  Series seconds{std::vector<double>(2 * options.runs), options.runs};
  Series cpu_ns = seconds;
  for (uint64_t run = 1; run <= options.runs; ++run) {
    const uint64_t pair = uint64_t{random()} << 16 | 1;
    const size_t first = random() % 2;
    for (const size_t side : {first, 1 - first}) {
      show_progress(fmt::format("Launch {} of {}: {}", logs.size() + 1, 2 * options.runs, kSideNames[side]));
      setenv("JITPROF_SIDE", kSideNames[side], 1);
      Launch launch(options, children, options.commands[side],
                    fmt::format("{}/{}/{:03}", options.folder, kSideNames[side], run));
      LaunchLog log = options.load.empty() ? launch.run_command() : launch.run_service();
      log.pair = pair;
      write_launch_log(launch.recording(), log);
      seconds.values[side * options.runs + run - 1] = seconds_of(log);
      cpu_ns.values[side * options.runs + run - 1] = static_cast<double>(log.windows.front().cpu_ns);
      logs.emplace_back(launch.recording(), std::move(log));
    }
  }
  const bool has_count = logs.front().second.windows.front().work != 0;
  // Here a suspicion costs only one launch, so a busy host must not be able to hide it.
  constexpr double kSlack = 5;
  if (!has_count && options.load.empty() && have_equal_times(seconds, kSlack)) {
    show_progress("One more launch, to see whether the command runs by the clock");
    setenv("JITPROF_SIDE", kSideNames[1], 1);
    const bool is_fixed = does_fixed_work(options, children, median(seconds.head()), median(cpu_ns.head()));
    for (auto& [recording, log] : logs) {
      log.does_fixed_work = is_fixed;
      log.runs_by_clock = !is_fixed;
      write_launch_log(recording, log);
    }
  }
  show_progress("");
}

}  // namespace jitprof::gate
