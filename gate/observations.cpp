#include "gate/observations.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/clock.h"
#include "base/error.h"
#include "gate/launcher.h"
#include "gate/recorded_launch.h"
#include "profile/activity.h"
#include "profile/load.h"
#include "profile/merger.h"
#include "profile/quality.h"

namespace jitprof::gate {
namespace {

using profile::kNoStack;
using profile::StackId;

constexpr size_t kFewestLaunches = 3;
/// With fewer, a method with a tenth of the time has under twenty.
constexpr double kFewestSamples = 200;
constexpr double kMostUnattributed = 0.05;

std::optional<symbols::Frame> java_frame(const symbols::Frame& frame) {
  if (frame.kind > symbols::FrameKind::kJniWrapper || !frame.unnamed_cause().empty()) return std::nullopt;
  return symbols::Frame{.name = frame.name,
                        .kind = symbols::FrameKind::kCompiled,
                        .marks = static_cast<uint8_t>(frame.marks & symbols::kInlined)};
}

/// For a stack with no Java frame.
std::string_view root_name(const profile::Thread& thread) {
  const profile::Activity activity = profile::activity_of_thread(thread.name);
  if (activity == profile::Activity::kCollector) return "[garbage collector]";
  return activity == profile::Activity::kCompiler ? "[JIT compiler]" : "[outside Java code]";
}

Cost cost_of(const profile::Event& event) {
  if (!event.own) return Cost::kCpuTime;
  if (event.unit == profile::Unit::kBytes) return Cost::kBytes;
  return event.own == perfdata::OwnEvent::kLock ? Cost::kWaiting : Cost::kElapsedTime;
}

double sum_of(const profile::Quality::ByCause& counts) {
  double sum = 0;
  for (const auto& [cause, count] : counts) sum += static_cast<double>(count);
  return sum;
}

class Observer {
 public:
  void add(size_t side, const RecordedLaunch& launch);
  Evidence finish(const Recordings& recordings);

 private:
  struct Parts {
    explicit Parts(Benchmark& whole) : benchmark(whole), merger(whole.profile) {}
    Benchmark& benchmark;
    profile::Merger merger;
  };

  void compare_settings(const RecordedLaunch& launch);
  void check_quality(const RecordedLaunch& launch);
  static void add_windows(Parts& parts, const RecordedLaunch& launch);
  void check_benchmark(const Benchmark& benchmark, const Recordings& recordings);
  void note(const std::string& sentence);
  void object(const char* topic, const std::string& sentence);

  Evidence evidence_;
  std::map<std::string, Parts> parts_;
  std::array<std::string, 4> first_;  ///< its path, source, JVMs and machine
  std::array<std::vector<uint64_t>, 2> pairs_;
  std::set<std::string> topics_;
  bool does_fixed_work_ = true;
};

void Observer::note(const std::string& sentence) {
  if (std::ranges::count(evidence_.notes, sentence) == 0) evidence_.notes.push_back(sentence);
}

void Observer::object(const char* topic, const std::string& sentence) {
  if (topics_.insert(topic).second) evidence_.objections.push_back(sentence);
}

void Observer::compare_settings(const RecordedLaunch& launch) {
  if (first_[0].empty()) first_ = {launch.path, launch.source, launch.jvms, launch.machine};
  const auto& [path, source, jvms, machine] = first_;
  if (launch.source != source) {
    throw Error(fmt::format("{} has {}, but {} has {}", path, source, launch.path, launch.source),
                "Record both sides with the same event, options and rights.");
  }
  if (launch.jvms != jvms) note(fmt::format("The JDK differs: {} against {}.", jvms, launch.jvms));
  if (launch.machine != machine) note(fmt::format("The machine differs: {} against {}.", machine, launch.machine));
}

void Observer::check_quality(const RecordedLaunch& launch) {
  const profile::Quality quality = profile::quality_of(launch.profile);
  const auto lost = static_cast<double>(launch.profile.lost_samples);
  const auto unnamed = static_cast<double>(quality.in_jit_code - quality.named_in_jit_code);
  const double poor = (std::max({unnamed, sum_of(quality.with_unnamed_caller), sum_of(quality.incomplete)}) + lost) /
                      std::max(static_cast<double>(quality.samples) + lost, 1.0);
  if (poor > kMostUnattributed) {
    object("quality",
           fmt::format("{:.0f}% of the samples are lost, unnamed or incomplete. For the causes: jitprof report -i {}",
                       100 * poor, launch.path));
  }
  // They tell why a JVM gave no samples.
  if (quality.samples == 0) {
    for (const std::string& sentence : launch.profile.notes) object("empty", sentence);
  }
  if (launch.failed) object("status", fmt::format("The command of {} failed or was stopped.", launch.path));
  if (launch.has_unrecorded_work) {
    object("daemon",
           fmt::format("A daemon did work that is not recorded. For the remedy: jitprof report -i {}", launch.path));
  }
}

void Observer::add_windows(Parts& parts, const RecordedLaunch& launch) {
  Benchmark& benchmark = parts.benchmark;
  const profile::Profile& profile = launch.profile;
  Observation observed;
  std::vector<profile::Amount> amounts(profile.tallies.size());
  double sampled = 0;
  for (const Window& window : launch.log.windows) {
    if (window.benchmark != benchmark.name) continue;
    observed.cost += static_cast<double>(window.cpu_ns);
    observed.work += window.work;
    observed.seconds += static_cast<double>(window.end_ns - window.start_ns) / kNsPerSecond;
    for (const profile::TimedSample& sample : launch.samples) {
      if (sample.time < window.start_ns || sample.time >= window.end_ns) continue;
      amounts[sample.tally] += {1, sample.weight};
      observed.samples += 1;
      sampled += static_cast<double>(sample.weight);
    }
  }
  const bool samples_are_times = profile.events.front().is_cpu_time();
  // The kernel's accounts miss a process that ended with nobody waiting for it. Samples also count stolen time.
  constexpr double kMostStolen = 1.5;
  if (samples_are_times && sampled > kMostStolen * observed.cost) observed.cost = sampled;
  benchmark.cost = cost_of(profile.events.front());
  if (benchmark.cost != Cost::kCpuTime) observed.cost = sampled;

  const auto index = static_cast<uint32_t>(benchmark.launches.size());
  const std::vector<StackId> stacks = parts.merger.import_stacks(profile, java_frame);
  const auto root = [&](std::string_view name) {
    return parts.merger.call(kNoStack,
                             benchmark.profile.frames.intern({.name = name, .kind = symbols::FrameKind::kMarker}));
  };
  for (size_t tally = 0; tally < amounts.size(); ++tally) {
    if (amounts[tally].samples == 0) continue;
    const StackId stack = stacks[profile.tallies[tally].stack];
    benchmark.profile.tallies.push_back(
        {index, 0, stack != kNoStack ? stack : root(root_name(profile.threads[profile.tallies[tally].thread])),
         amounts[tally]});
  }
  if (launch.kernel_refused && samples_are_times && observed.cost > sampled) {
    benchmark.profile.tallies.push_back(
        {index, 0, root(profile::kUnsampledKernel), {0, static_cast<uint64_t>(observed.cost - sampled)}});
  }
  benchmark.launches.push_back(observed);
}

void Observer::add(size_t side, const RecordedLaunch& launch) {
  compare_settings(launch);
  check_quality(launch);
  pairs_[side].push_back(launch.log.pair);
  does_fixed_work_ &= launch.log.does_fixed_work;
  evidence_.runs_by_clock |= launch.log.runs_by_clock;
  std::set<std::string> seen;
  for (const Window& window : launch.log.windows) {
    if (!seen.insert(window.benchmark).second) continue;
    if (!parts_.contains(window.benchmark))
      parts_.try_emplace(window.benchmark, evidence_.benchmarks.emplace_back(Benchmark{window.benchmark}));
    Parts& parts = parts_.at(window.benchmark);
    add_windows(parts, launch);
    if (side == 0) ++parts.benchmark.base_count;
  }
}

void Observer::check_benchmark(const Benchmark& benchmark, const Recordings& recordings) {
  const std::vector<Observation>& launches = benchmark.launches;
  if (benchmark.base_count != recordings[0].size() || launches.size() - benchmark.base_count != recordings[1].size()) {
    object("benchmarks", fmt::format("The benchmark '{}' did not run in all launches of its side.", benchmark.name));
  }
  const auto counted = std::ranges::count_if(launches, [](const Observation& launch) { return launch.work != 0; });
  if (counted != 0 && counted != std::ssize(launches)) {
    throw Error("some launches have a count of their work and others have none", "Record both sides the same way.");
  }
  const double fewest = std::ranges::min(launches, {}, &Observation::samples).samples;
  if (fewest < kFewestSamples) {
    object("samples",
           fmt::format("A launch has only {} samples, and {} are needed. Give the command more to do, or {}.", fewest,
                       kFewestSamples, benchmark.cost == Cost::kBytes ? "lower --alloc-interval" : "raise -F"));
  }
  std::vector<double> seconds(launches.size());
  std::ranges::transform(launches, seconds.begin(), &Observation::seconds);
  if (evidence_.runs_by_clock ||
      (counted == 0 && !does_fixed_work_ && have_equal_times({seconds, benchmark.base_count}))) {
    object("clock",
           "The launches take nearly the same time, as a benchmark does that runs for a fixed time, and such a one "
           "uses the same "
           "CPU time however slow it gets. Have it report a count of its work: --work-pattern or --work-file.");
  }
}

Evidence Observer::finish(const Recordings& recordings) {
  evidence_.benchmarks.remove_if([&](const Benchmark& benchmark) {
    const size_t head_count = benchmark.launches.size() - benchmark.base_count;
    if (benchmark.base_count != 0 && head_count != 0) check_benchmark(benchmark, recordings);
    if (head_count == 0)
      object("benchmarks", fmt::format("The benchmark '{}' ran in base but not in head.", benchmark.name));
    if (std::min(benchmark.base_count, head_count) >= kFewestLaunches) return false;
    note(fmt::format("The benchmark '{}' is left out: it ran in {} launches of base and {} of head.", benchmark.name,
                     benchmark.base_count, head_count));
    return true;
  });
  if (evidence_.benchmarks.empty())
    throw Error("base and head have no benchmark in common", "Run the same benchmarks on both sides.");
  evidence_.is_paired = pairs_[0] == pairs_[1] && pairs_[0].front() != 0 && !topics_.contains("benchmarks");
  if (!evidence_.is_paired)
    note("The sides were not launched in turns, so a change in the host's speed looks like one in the code.");
  return std::move(evidence_);
}

}  // namespace

std::vector<std::string> find_recordings(const std::vector<std::string>& paths) {
  std::vector<std::string> found;
  for (const std::string& path : paths) {
    if (!std::filesystem::exists(path)) throw file_error("open", path, ENOENT);
    if (!std::filesystem::is_directory(path)) {
      found.push_back(path);
      continue;
    }
    std::set<std::string> inside;
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (entry.path().extension() == ".data") inside.insert(entry.path());
    }
    found.insert(found.end(), inside.begin(), inside.end());
  }
  return found;
}

Evidence observe(const Recordings& recordings) {
  Observer observer;
  for (size_t side = 0; side < recordings.size(); ++side) {
    const std::vector<std::string>& paths = recordings[side];
    if (std::set(paths.begin(), paths.end()).size() < std::max(kFewestLaunches, paths.size())) {
      throw Error(fmt::format("{} needs {} or more different recordings, and has {}", kSideNames[side], kFewestLaunches,
                              paths.size()),
                  "One launch is one observation. A folder stands for its files named *.data.");
    }
    for (const std::string& path : paths) observer.add(side, RecordedLaunch(path));
  }
  return observer.finish(recordings);
}

}  // namespace jitprof::gate
