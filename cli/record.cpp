#include <fmt/core.h>

#include <memory>

#include "base/clock.h"
#include "base/text.h"
#include "cli/chunk_options.h"
#include "cli/scope_options.h"
#include "cli/verbs.h"
#include "recorder/command.h"
#include "recorder/event_opener.h"
#include "recorder/session.h"

namespace jitprof::cli {
namespace {

/// Not a round number, so that samples do not keep step with the program's own timers.
constexpr uint64_t kCommandFrequency = 999;
/// For what runs long, and serves users meanwhile.
constexpr uint64_t kServiceFrequency = 99;
constexpr uint64_t kMaxCompressionLevel = 22;
constexpr double kMaxDurationSeconds = 1e9;

struct Arguments {
  std::string output = "perf.data";
  std::vector<std::string> events;
  std::optional<uint64_t> frequency;
  std::optional<uint64_t> period;
  std::string clock = "1";
  bool stacks = false;
  std::string call_graph = "dwarf";
  bool compress = false;
  std::optional<uint64_t> compression_level;
  std::optional<double> duration;
  bool quiet = false;
  ScopeOptions scope;
  std::string agent = "auto";
  ChunkOptions chunks;
  std::vector<std::string> command;
};

// fprintf, because fmt::print throws when standard error is closed, which must not change the command's status.
void say(const std::string& sentence) { std::fprintf(stderr, "jitprof: %s\n", printable(sentence).c_str()); }

void choose_call_graph(const std::string& mode, recorder::Sampling& sampling) {
  constexpr uint64_t kMinStackSize = 2048;
  const std::string name = mode.substr(0, mode.find(','));
  const uint64_t size = name == mode ? recorder::kMaxStackSize : std::strtoull(&mode[name.size() + 1], nullptr, 10);
  if (mode == "fp" || mode == "none") {
    sampling.call_graph = mode == "fp" ? recorder::CallGraph::kFramePointers : recorder::CallGraph::kNone;
  } else if (name == "dwarf" && size >= kMinStackSize && size <= recorder::kMaxStackSize) {
    sampling.stack_size = align_up(size, 8);
  } else {
    throw Error(fmt::format("there is no call graph mode '{}'", mode),
                fmt::format("Give dwarf, fp, none, or dwarf,BYTES with {} to {} bytes.", kMinStackSize,
                            recorder::kMaxStackSize));
  }
}

recorder::Sampling sampling_of(const Arguments& arguments, uint64_t default_frequency) {
  if (arguments.frequency && arguments.period) throw Error("-F and -c both set the rate", "Give only one of them.");
  if (arguments.frequency == 0U || arguments.period == 0U)
    throw Error("a rate of 0 takes no samples", "Give 1 or more.");
  const uint64_t limit = recorder::max_frequency();
  if (arguments.frequency > limit) {
    throw Error(
        fmt::format("-F {} is above kernel.perf_event_max_sample_rate, which is {}", *arguments.frequency, limit),
        fmt::format("Lower -F, or allow it with: sudo sysctl kernel.perf_event_max_sample_rate={}",
                    *arguments.frequency));
  }
  recorder::Sampling sampling{.frequency = arguments.frequency.value_or(std::min(default_frequency, limit)),
                              .period = arguments.period.value_or(0),
                              .is_default_rate = !arguments.frequency && !arguments.period};
  choose_call_graph(arguments.call_graph, sampling);
  return sampling;
}

void choose_events(const std::vector<std::string>& lists, recorder::RecordOptions& options) {
  for (const std::string& list : lists) {
    std::string kernel_list;
    const std::vector<std::string> names = recorder::split_event_list(list);
    for (const std::string& name : names) {
      const auto* own = std::ranges::find(perfdata::kOwnEventNames, name);
      if (own == perfdata::kOwnEventNames.end()) {
        kernel_list += "," + name;
      } else if (const auto event = static_cast<perfdata::OwnEvent>(own - perfdata::kOwnEventNames.begin());
                 !options.has(event)) {
        options.own_events.push_back(event);
      }
    }
    if (kernel_list.empty() && !names.empty()) continue;
    std::ranges::move(recorder::parse_events(kernel_list.erase(0, 1)), std::back_inserter(options.events));
  }
  if (options.own_events.empty()) {
    if (options.events.empty()) options.events.push_back(recorder::default_event());
  } else if (options.sampling.call_graph != recorder::CallGraph::kUnwind) {
    throw Error(fmt::format("-e {} needs unwound stacks", name_of(options.own_events.front())),
                "Leave --call-graph out.");
  }
}

recorder::RecordOptions options_of(const Arguments& arguments) {
  const recorder::Scope scope = arguments.scope.scope();
  if (arguments.command.empty() && scope.is_command()) {
    throw Error("there is no command to record",
                "Give one, as in: jitprof record -- java -jar app.jar; or give a running process with -p.");
  }
  if (arguments.clock != "1" && arguments.clock != "mono" && arguments.clock != "monotonic" &&
      arguments.clock != "CLOCK_MONOTONIC") {
    throw Error(fmt::format("-k {} is not the monotonic clock, on which JIT code is dated", arguments.clock),
                "Leave -k out, or give -k 1.");
  }
  const uint64_t level = arguments.compression_level.value_or(arguments.compress ? 1 : 0);
  if (level > kMaxCompressionLevel)
    throw Error(fmt::format("there is no compression level {}", level), "Give 1 to 22.");
  recorder::RecordOptions options{.output = arguments.output,
                                  .scope = scope,
                                  .compression_level = static_cast<int>(level),
                                  .chunks = arguments.chunks.chunks(),
                                  .command = arguments.command,
                                  .tell = say};
  options.sampling =
      sampling_of(arguments, scope.is_command() && !options.chunks ? kCommandFrequency : kServiceFrequency);
  if (arguments.agent != "auto") {
    options.agent = arguments.agent == "always" ? recorder::AgentUse::kAlways : recorder::AgentUse::kNever;
  }
  if (arguments.duration) {
    if (!(*arguments.duration > 0 && *arguments.duration < kMaxDurationSeconds)) {
      throw Error(fmt::format("cannot record for {} seconds", *arguments.duration),
                  "Give --duration a positive number.");
    }
    options.duration_ns = static_cast<uint64_t>(*arguments.duration * kNsPerSecond);
  }
  choose_events(arguments.events, options);
  return options;
}

void say_totals(const recorder::Output::Totals& totals, const Arguments& arguments) {
  const recorder::FileWriter::Counts& counts = totals.counts;
  if (counts.lost != 0)
    say(fmt::format("{} samples were lost, because the recorder fell behind. Lower -F, or raise -c.", counts.lost));
  if (totals.unwritten != 0)
    say(fmt::format("{} samples were lost, because no chunk could be written.", totals.unwritten));
  if (counts.throttled != 0) say(fmt::format("The kernel throttled sampling {} times. Lower -F.", counts.throttled));
  if (arguments.quiet) return;
  say(totals.files == 0 ? fmt::format("Wrote {} samples to {}.", counts.samples, arguments.output)
                        : fmt::format("Wrote {} samples to {} chunk{}, {}.*", counts.samples, totals.files,
                                      totals.files == 1 ? "" : "s", arguments.output));
}

int record(const Arguments& arguments) {
  try {
    const recorder::RecordOptions options = options_of(arguments);
    if (options.command.empty() && !options.duration_ns && !arguments.quiet) say("Recording until Ctrl-C.");
    const recorder::Outcome outcome = recorder::record(options);
    for (const std::string& note : outcome.notes) say(note);
    say_totals(outcome.totals, arguments);
    return outcome.command_status;
  } catch (const recorder::CommandError& error) {
    say(fmt::format("{}. {}", error.what(), error.remedy()));
    return error.status;
  }
}

}  // namespace

Verb record_verb() {
  const auto arguments = std::make_shared<Arguments>();
  Verb verb{
      .name = "record",
      .summary = "Sample a command with every JVM that it starts, or a running process",
      .examples = {"jitprof record -- java -jar app.jar", "jitprof record -p 1234 --duration 30",
                   "jitprof record -p com.example.Shop --switch-output 60s --switch-max-size 2G"},
      .options =
          {
              {"-o,--output", &arguments->output, "FILE", "The recording; an earlier one becomes FILE.old"},
              {"-e,--event", &arguments->events, "EVENT",
               "What to sample; by default cycles, or cpu-clock without counters"},
              {"-F,--freq", &arguments->frequency, "HZ",
               "Samples per second of a busy thread; by default 999, or 99 for running processes and chunks"},
              {"-c,--count", &arguments->period, "N", "Sample every Nth event instead"},
              {"-g", &arguments->stacks, "", "Record stacks, which is the default"},
              {"--call-graph", &arguments->call_graph, "MODE",
               "dwarf[,BYTES] unwinds a copy of the stack; fp follows frame pointers; none"},
              {"-k,--clockid", &arguments->clock, "CLOCK", "The clock, which must be the monotonic one"},
              {"-z", &arguments->compress, "", "Compress the recording with zstd"},
              {"--compression-level", &arguments->compression_level, "N", "As -z, at level 1 to 22 instead of 1"},
              {"--duration", &arguments->duration, "SECONDS", "Stop recording then; the command runs on"},
              {"--agent",
               &arguments->agent,
               "WHEN",
               "Whether to load the agent; auto spares a running JVM any warning that it can",
               {"auto", "always", "never"}},
              {"-q,--quiet", &arguments->quiet, "", "Say nothing unless something is amiss"},
          },
      .command = &arguments->command,
      .failure_status = 125,
      .run = [arguments] { return record(*arguments); },
  };
  std::ranges::move(arguments->scope.options(), std::back_inserter(verb.options));
  std::ranges::move(arguments->chunks.options(), std::back_inserter(verb.options));
  return verb;
}

}  // namespace jitprof::cli
