#include <fmt/core.h>
#include <sys/stat.h>

#include <memory>

#include "base/error.h"
#include "base/file.h"
#include "cli/verbs.h"
#include "gate/evidence_page.h"
#include "gate/judge.h"
#include "gate/launcher.h"
#include "gate/verdict_files.h"
#include "gate/verdict_text.h"
#include "recorder/events/event_opener.h"

namespace jitprof::cli {
namespace {

constexpr int kErrorStatus = 2;
constexpr uint64_t kRunsForTime = 10;
/// Timers fire once a kernel tick, which is a third to a thirtieth of the usual rate.
constexpr uint64_t kRunsOnTimers = 20;
constexpr uint64_t kRunsForBytes = 3;
constexpr gate::MinimumEffects kDefaults;

struct Arguments {
  gate::LaunchOptions launch{.folder = "jitprof-gate",
                             .event = "cpu-clock",
                             .frequency = 2999,
                             .alloc_interval = "32K",
                             .timeout_seconds = 1800};
  std::optional<uint64_t> runs;
  std::string judged_folder;
  gate::Recordings recorded;
  double total_percent = 100 * kDefaults.total;
  double method_percent = 100 * kDefaults.method;
  double method_of_total_percent = 100 * kDefaults.method_of_total;
  std::string json;
  std::string markdown;
  std::string junit;
  std::string flame;
};

uint64_t default_runs(const std::string& event) {
  if (event == "alloc") return kRunsForBytes;
  return event != "lock" && recorder::event_access() == recorder::EventAccess::kNone ? kRunsOnTimers : kRunsForTime;
}

void check_launch_options(const gate::LaunchOptions& launch) {
  if (launch.commands[0].empty() || launch.commands[1].empty()) {
    throw Error("the gate needs a command for each side", "Give --base CMD and --head CMD, or --judge FOLDER.");
  }
  if (launch.runs < 3 || launch.runs > 999)
    throw Error(fmt::format("cannot judge {} launches a side", launch.runs), "Give --runs 3 to 999.");
  if (!(launch.timeout_seconds > 0 && launch.timeout_seconds < 1e9))
    throw Error("--timeout is no time", "Give a positive number of seconds.");
  if (launch.load.empty() != launch.ready.empty() || (launch.load.empty() && !launch.warm_up.empty())) {
    throw Error("a service needs both --ready and --load", "See: jitprof gate --help");
  }
  if (!launch.work_file.empty() && !launch.patterns.work.empty())
    throw Error("--work-file and --work-pattern both give the count", "Give one.");
}

gate::Recordings recordings_of(const Arguments& arguments) {
  const bool has_sets = !arguments.recorded[0].empty() || !arguments.recorded[1].empty();
  const bool has_commands = !arguments.launch.commands[0].empty() || !arguments.launch.commands[1].empty();
  if (int{has_sets} + int{has_commands} + int{!arguments.judged_folder.empty()} > 1) {
    throw Error("commands, --judge and recordings exclude each other", "See: jitprof gate --help");
  }
  const gate::LaunchOptions& given = arguments.launch;
  if ((has_sets || !arguments.judged_folder.empty()) &&
      !(given.patterns.work + given.patterns.warm + given.work_file + given.load).empty()) {
    throw Error("work is counted while the commands run, so it cannot be added to finished recordings",
                "Launch again with --base and --head.");
  }
  if (has_sets) return {gate::find_recordings(arguments.recorded[0]), gate::find_recordings(arguments.recorded[1])};
  if (arguments.judged_folder.empty()) {
    gate::LaunchOptions launch = arguments.launch;
    launch.runs = arguments.runs.value_or(default_runs(launch.event));
    check_launch_options(launch);
    gate::launch_all(launch);
  }
  const std::string& folder = arguments.judged_folder.empty() ? arguments.launch.folder : arguments.judged_folder;
  return {gate::find_recordings({folder + "/base"}), gate::find_recordings({folder + "/head"})};
}

double fraction_of(double percent) {
  if (!(percent > 0 && percent < 1e6))
    throw Error(fmt::format("{} is no minimum effect", percent), "Give a positive percentage.");
  return percent / 100;
}

void write_text(const std::string& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

/// A bad path should cost no launches, and an error must not leave an earlier run's "pass" behind.
void clear_outputs(const Arguments& arguments) {
  for (const std::string& path : {arguments.json, arguments.markdown, arguments.junit, arguments.flame}) {
    struct stat status{};
    if (path.empty() || path == "-" || (lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))) continue;
    const OutputFile check(path);
    unlink(path.c_str());
  }
}

int run(const Arguments& arguments) {
  const gate::MinimumEffects minimum{fraction_of(arguments.total_percent), fraction_of(arguments.method_percent),
                                     fraction_of(arguments.method_of_total_percent)};
  clear_outputs(arguments);
  const gate::Evidence evidence = gate::observe(recordings_of(arguments));
  const gate::Judgement judgement = gate::judge(evidence, minimum);
  if (arguments.json != "-" && arguments.markdown != "-" && arguments.junit != "-" && arguments.flame != "-")
    write_text("-", gate::terminal_text(judgement));
  if (!arguments.json.empty()) gate::write_json_verdict(arguments.json, judgement);
  if (!arguments.markdown.empty()) write_text(arguments.markdown, gate::markdown_text(judgement));
  if (!arguments.junit.empty()) gate::write_junit_verdict(arguments.junit, judgement);
  if (!arguments.flame.empty()) gate::write_evidence_page(arguments.flame, evidence);
  return static_cast<int>(judgement.verdict);
}

}  // namespace

Verb gate_verb() {
  const auto arguments = std::make_shared<Arguments>();
  gate::LaunchOptions& launch = arguments->launch;
  return {
      .name = "gate",
      .summary = "Judge whether a change made a program slower; exit 0 pass, 1 regression, 2 error, 3 inconclusive",
      .examples =
          {"jitprof gate --base 'java -jar old.jar' --head 'java -jar new.jar'",
           "jitprof gate --base 'java -jar old.jar' --head 'java -jar new.jar' --ready 'curl -fs localhost:8080' "
           "--warm-up 'wrk -d10 http://localhost:8080' --load 'wrk -d5 http://localhost:8080'",
           "jitprof gate -e alloc --base 'java -jar old.jar' --head 'java -jar new.jar'",
           "jitprof gate --judge jitprof-gate --min-total 5 --markdown comment.md"},
      .options =
          {
              {"--base", &launch.commands[0], "CMD", "The shell command that runs the code before the change"},
              {"--head", &launch.commands[1], "CMD", "The one that runs the changed code"},
              {"--runs", &arguments->runs, "N",
               "Launches a side; by default 10, 20 without perf events, or 3 with -e alloc"},
              {"--work-pattern", &launch.patterns.work, "REGEX", "Output whose first group counts the work done"},
              {"--work-file", &launch.work_file, "FILE", "A file into which each launch writes that count"},
              {"--warm-pattern", &launch.patterns.warm, "REGEX", "The line of output that ends the warm-up"},
              {"--ready", &launch.ready, "CMD", "For a service: succeeds once it answers"},
              {"--warm-up", &launch.warm_up, "CMD", "For a service: load that does not count"},
              {"--load", &launch.load, "CMD",
               "For a service: the load that counts; wrk's, hey's and ab's counts are read"},
              {"--timeout", &launch.timeout_seconds, "SECONDS", "The longest that any one command may take"},
              {"-e,--event", &launch.event, "EVENT", "What to sample; alloc judges bytes instead of CPU time"},
              {"-F,--freq", &launch.frequency, "HZ", "Samples per second of a busy thread"},
              {"--alloc-interval", &launch.alloc_interval, "SIZE", "With -e alloc: the mean bytes between samples"},
              {"-o,--output", &launch.folder, "FOLDER", "For recordings and logs; an earlier one becomes FOLDER.old"},
              {"--judge", &arguments->judged_folder, "FOLDER", "Judge such a folder again, instead of launching"},
              {"--base-recordings", &arguments->recorded[0], "PATH",
               "Or a recording, or a folder of *.data; may be repeated"},
              {"--head-recordings", &arguments->recorded[1], "PATH", "The same for head"},
              {"--min-total", &arguments->total_percent, "PERCENT", "The least rise of the total that counts"},
              {"--min-method", &arguments->method_percent, "PERCENT", "The least rise of a method that counts"},
              {"--min-share", &arguments->method_of_total_percent, "PERCENT",
               "And the least share of the total that it must add"},
              {"--json", &arguments->json, "FILE", "Write the verdict as JSON"},
              {"--markdown", &arguments->markdown, "FILE", "Write it for a pull request"},
              {"--junit", &arguments->junit, "FILE", "Write it as JUnit XML"},
              {"--flame", &arguments->flame, "FILE", "Write a differential flame page"},
          },
      .failure_status = kErrorStatus,
      .run = [arguments] { return run(*arguments); },
  };
}

}  // namespace jitprof::cli
