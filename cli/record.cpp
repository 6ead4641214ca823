#include <fmt/core.h>
#include <sys/resource.h>

#include <memory>

#include "base/clock.h"
#include "base/error.h"
#include "cli/chunk_options.h"
#include "cli/sampling_options.h"
#include "cli/say.h"
#include "cli/scope_options.h"
#include "cli/verbs.h"
#include "recorder/session.h"

namespace jitprof::cli {
namespace {

constexpr uint64_t kMaxCompressionLevel = 22;
constexpr double kMaxDurationSeconds = 1e9;

struct Arguments {
  std::string output = "perf.data";
  SamplingOptions sampling;
  std::string clock = "1";
  bool compress = false;
  std::optional<uint64_t> compression_level;
  std::optional<double> duration;
  bool quiet = false;
  bool omits_kernel_symbols = false;
  ScopeOptions scope;
  ChunkOptions chunks;
  std::vector<std::string> command;
};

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
  if (arguments.duration) {
    if (!(*arguments.duration > 0 && *arguments.duration < kMaxDurationSeconds)) {
      throw Error(fmt::format("cannot record for {} seconds", *arguments.duration),
                  "Give --duration a positive number.");
    }
    options.duration_ns = static_cast<uint64_t>(*arguments.duration * kNsPerSecond);
  }
  options.keeps_kernel_symbols = !arguments.omits_kernel_symbols;
  arguments.sampling.apply(options);
  return options;
}

void say_totals(const recorder::Output::Totals& totals, const Arguments& arguments) {
  const recorder::FileWriter::Counts& counts = totals.counts;
  if (counts.lost != 0)
    say(fmt::format(
        "{} samples were lost, because the recorder fell behind. Lower -F, or raise -c or --alloc-interval.",
        counts.lost));
  if (totals.unwritten != 0)
    say(fmt::format("{} samples were lost, because no chunk could be written.", totals.unwritten));
  if (counts.throttled != 0) say(fmt::format("The kernel throttled sampling {} times. Lower -F.", counts.throttled));
  if (arguments.quiet) return;
  say(totals.files == 0 ? fmt::format("Wrote {} samples to {}.", counts.samples, arguments.output)
                        : fmt::format("Wrote {} samples to {} chunk{}, {}.*", counts.samples, totals.files,
                                      totals.files == 1 ? "" : "s", arguments.output));
}

/// A CPU profile says little of a program that waits.
void hint_at_waiting(const recorder::RecordOptions& options, const recorder::Output::Totals& totals,
                     uint64_t elapsed_ns) {
  if (!options.own_events.empty() || options.scope.is_system_wide()) return;
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto cpu_seconds = static_cast<uint64_t>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + 1);
  if (options.scope.has_tasks() && totals.counts.samples == 0) {
    say("The process was idle. Send it some load, or see what it waits for with -e wall.");
  } else if (options.scope.is_command() && elapsed_ns / kNsPerSecond > 2 * cpu_seconds + 2) {
    say(fmt::format("The command took {} s, but used only about {} s of CPU time. See what it waits for with -e wall.",
                    elapsed_ns / kNsPerSecond, cpu_seconds));
  }
}

int record(const Arguments& arguments) {
  const recorder::RecordOptions options = options_of(arguments);
  if (options.command.empty() && !options.duration_ns && !arguments.quiet) say("Recording until Ctrl-C.");
  const uint64_t start = now_ns();
  const recorder::Outcome outcome = recorder::record(options);
  for (const std::string& note : outcome.notes) say(note);
  say_totals(outcome.totals, arguments);
  if (!arguments.quiet) hint_at_waiting(options, outcome.totals, now_ns() - start);
  return outcome.command_status;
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
              {"-k,--clockid", &arguments->clock, "CLOCK", "The clock, which must be the monotonic one"},
              {"-z", &arguments->compress, "", "Compress the recording with zstd"},
              {"--compression-level", &arguments->compression_level, "N", "As -z, at level 1 to 22 instead of 1"},
              {"--duration", &arguments->duration, "SECONDS",
               "Stop recording then, though the command runs on; by default at its end or Ctrl-C"},
              {"--no-kallsyms", &arguments->omits_kernel_symbols, "",
               "End sooner, by not saving the names of kernel functions"},
              {"-q,--quiet", &arguments->quiet, "", "Say nothing unless something is amiss"},
          },
      .command = &arguments->command,
      .failure_status = 125,
      .run = [arguments] { return record(*arguments); },
  };
  std::ranges::move(arguments->sampling.options(), std::inserter(verb.options, verb.options.begin() + 1));
  std::ranges::move(arguments->scope.options(), std::back_inserter(verb.options));
  std::ranges::move(arguments->chunks.options(), std::back_inserter(verb.options));
  return verb;
}

}  // namespace jitprof::cli
