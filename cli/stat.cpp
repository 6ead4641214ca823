#include <fcntl.h>
#include <fmt/format.h>

#include <memory>

#include "base/clock.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/scope_options.h"
#include "cli/verbs.h"
#include "counting/counters.h"
#include "counting/formats.h"
#include "counting/run.h"
#include "recorder/process/command.h"

namespace jitprof::cli {
namespace {

constexpr const char* kDefaultEvents =
    "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses";
constexpr const char* kDetailedEvents = "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses";
/// In milliseconds; it still fits in nanoseconds.
constexpr uint64_t kLargestTime = uint64_t{1} << 43;

struct Arguments {
  std::vector<std::string> events;
  bool is_detailed = false;
  ScopeOptions scope;
  uint64_t runs = 1;
  std::optional<uint64_t> interval_ms;
  std::optional<uint64_t> interval_count;
  std::optional<uint64_t> timeout_ms;
  std::string separator;
  bool is_json = false;
  std::string output;
  bool appends = false;
  bool splits = false;
  bool never_splits = false;
  std::vector<std::string> command;
};

void check(const Arguments& arguments) {
  if (arguments.runs == 0 || arguments.interval_ms == 0U || arguments.interval_count == 0U ||
      arguments.timeout_ms == 0U) {
    throw Error("-r, -I, --interval-count and --timeout cannot be 0", "Give 1 or more.");
  }
  if (arguments.timeout_ms > kLargestTime ||
      arguments.interval_ms > kLargestTime / arguments.interval_count.value_or(1)) {
    throw Error("cannot count for centuries", "Give -I and --timeout in milliseconds.");
  }
  if (arguments.interval_count && !arguments.interval_ms) throw Error("--interval-count needs -I", "Add: -I 1000");
  if (arguments.runs > 1 && arguments.interval_ms) throw Error("-r and -I do not go together", "Give one of them.");
  if (arguments.runs > 1 && arguments.command.empty()) throw Error("-r has no command to repeat", "Give one after --.");
  if (arguments.is_json && !arguments.separator.empty())
    throw Error("-x and -j both set the format", "Give one of them.");
}

// Each new thread or process would inherit a counter for every event and CPU, which shows in the counts if they are
// many.
bool splits_command(const Arguments& arguments, const counting::RunOptions& options) {
  constexpr size_t kFewCounters = 64;
  constexpr size_t kMostEvents = 16;
  if (!options.scope.is_command() || options.interval_ns || options.timeout_ns || arguments.never_splits) return false;
  return arguments.splits || options.events.size() * recorder::online_cpus().size() <= kFewCounters ||
         (base_name(options.command.front()) == "java" && options.events.size() <= kMostEvents);
}

counting::RunOptions options_of(const Arguments& arguments) {
  check(arguments);
  const auto in_ns = [](std::optional<uint64_t> ms) { return ms ? std::optional(*ms * kNsPerMs) : ms; };
  counting::RunOptions options{.scope = arguments.scope.scope(),
                               .command = arguments.command,
                               .timeout_ns = in_ns(arguments.timeout_ms),
                               .interval_count = arguments.interval_count,
                               .interval_ns = in_ns(arguments.interval_ms)};
  if (options.command.empty() && options.scope.is_command()) options.scope.all_cpus = true;
  std::vector<std::string> lists = arguments.events;
  if (lists.empty()) lists = {options.scope.is_system_wide() ? "cpu-clock" : "task-clock", kDefaultEvents};
  if (arguments.is_detailed) lists.emplace_back(kDetailedEvents);
  for (const std::string& list : lists)
    std::ranges::move(recorder::parse_events(list), std::back_inserter(options.events));
  options.events = counting::for_each_kind_of_core(options.events);
  options.splits_command = splits_command(arguments, options);
  return options;
}

template <typename Item>
std::string quoted_list(const std::vector<Item>& items, char separator) {
  return fmt::format("'{}'", fmt::join(items, std::string_view(&separator, 1)));
}

std::string subject_of(const counting::RunOptions& options) {
  const recorder::Scope& scope = options.scope;
  if (!scope.pids.empty()) return "process id " + quoted_list(scope.pids, ',');
  if (!scope.tids.empty()) return "thread id " + quoted_list(scope.tids, ',');
  if (!scope.cpus.empty()) return "CPU(s) " + quoted_list(scope.cpus, ',');
  return scope.is_system_wide() ? "'system wide'" : quoted_list(options.command, ' ');
}

/// Standard error, or a file that is left alone until there is something to put in it.
class Output {
 public:
  explicit Output(const Arguments& arguments) : arguments_(arguments) {
    if (arguments.output.empty()) return;
    // Opened anew, it would be emptied of what the command has written there.
    if (arguments.output == "-" || arguments.output == "/dev/stdout" || arguments.output == "/dev/stderr") {
      stream_ = arguments.output == "/dev/stderr" ? STDERR_FILENO : STDOUT_FILENO;
      return;
    }
    file_ = Descriptor(open(arguments.output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file_) throw file_error("write", arguments.output, errno);
  }

  /// `seconds` is given for an interval.
  void write(const counting::Figures& figures, std::optional<double> seconds, const std::string& subject) {
    const bool is_first = !std::exchange(has_written_, true);
    std::string text;
    if (arguments_.is_json) {
      text = counting::json_of(figures, seconds);
    } else if (!arguments_.separator.empty()) {
      text = counting::csv_of(figures, seconds, arguments_.separator == "\\t" ? "\t" : arguments_.separator);
    } else if (seconds) {
      text = std::string(is_first ? counting::kIntervalHeading : "") + counting::interval_text(figures, *seconds);
    } else {
      text = counting::summary_text(figures, subject);
    }
    // A device or a pipe cannot be emptied, and a closed standard error must not change the command's status.
    if (file_ && is_first && !arguments_.appends) std::ignore = ftruncate(file_.get(), 0);
    const int error = write_fully(file_ ? file_.get() : stream_, bytes_of(text));
    if (error != 0 && (file_ || arguments_.command.empty())) {
      throw file_error("write", file_ ? arguments_.output : "the counts", error);
    }
  }

 private:
  const Arguments& arguments_;
  Descriptor file_;
  int stream_ = STDERR_FILENO;
  bool has_written_ = false;
};

int count(const Arguments& arguments) {
  const counting::RunOptions options = options_of(arguments);
  Output output(arguments);
  std::vector<recorder::EventSpec> events;
  std::vector<counting::Reading> runs;
  uint64_t elapsed_ns = 0;
  const auto listener = [&](const std::vector<recorder::EventSpec>& opened, const counting::Reading& reading) {
    if (options.interval_ns) {
      elapsed_ns += reading.elapsed_ns;
      output.write(counting::figures_of(opened, options.scope, {reading}),
                   static_cast<double>(elapsed_ns) / kNsPerSecond, "");
    } else {
      events = opened;
      runs.push_back(reading);
    }
  };
  int status = 0;
  std::vector<std::string> notes;
  for (uint64_t run = 0; run < arguments.runs; ++run) {
    const counting::RunOutcome outcome = counting::count_one_run(options, listener);
    if (outcome.status != 0) status = outcome.status;
    for (const std::string& note : outcome.notes) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
    if (outcome.was_interrupted) break;
  }
  if (!runs.empty()) output.write(counting::figures_of(events, options.scope, runs), std::nullopt, subject_of(options));
  for (const std::string& note : notes) say(note);
  return status;
}

}  // namespace

Verb stat_verb() {
  const auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options = {
      {"-e,--event", &arguments->events, "EVENT", "What to count; by default CPU time, " + std::string(kDefaultEvents)},
      {"-d,--detailed", &arguments->is_detailed, "", "Also count loads and misses of the first and last cache"},
      {"-r,--repeat", &arguments->runs, "N", "Run the command N times, and print means with their spread"},
      {"-I,--interval-print", &arguments->interval_ms, "MS", "Print what each interval has counted"},
      {"--interval-count", &arguments->interval_count, "N", "Stop after N intervals, and end the command"},
      {"--timeout", &arguments->timeout_ms, "MS", "Stop then, and end the command"},
      {"--split", &arguments->splits, "", "Split the counts of a command's JVMs however many counters that takes"},
      {"--no-split", &arguments->never_splits, "", "Do not split a command's counts"},
      {"-x,--field-separator", &arguments->separator, "SEP", "Print fields with SEP between them, for scripts"},
      {"-j,--json-output,--json", &arguments->is_json, "", "Print a line of JSON for each event"},
      {"-o,--output", &arguments->output, "FILE", "Print there instead of to standard error"},
      {"--append", &arguments->appends, "", "Keep what the file of -o holds"},
  };
  std::ranges::move(arguments->scope.options(), std::back_inserter(options));
  return {.name = "stat",
          .summary = "Count events, split between a JVM's application, GC and compiler threads",
          .examples = {"jitprof stat -- java -jar app.jar", "jitprof stat -r 5 -e cycles,instructions -- java Main",
                       "jitprof stat -I 1000 -e 'syscalls:sys_enter_futex' -p 1234"},
          .options = std::move(options),
          .command = &arguments->command,
          .failure_status = 125,
          .run = [arguments] { return count(*arguments); }};
}

}  // namespace jitprof::cli
