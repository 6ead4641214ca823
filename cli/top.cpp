#include "browser/top.h"

#include <fmt/core.h>
#include <unistd.h>

#include <memory>

#include "base/clock.h"
#include "base/error.h"
#include "browser/terminal.h"
#include "cli/sampling_options.h"
#include "cli/say.h"
#include "cli/scope_options.h"
#include "cli/source_options.h"
#include "cli/verbs.h"

namespace jitprof::cli {
namespace {

/// The recorder cuts chunks no more often.
constexpr double kLeastDelaySeconds = 0.5;
constexpr double kMostDelaySeconds = 3600;

struct Arguments {
  SamplingOptions sampling;
  ScopeOptions scope;
  SourceOptions sources;
  double delay = 2;
  std::string sort = "dso,sym";
  bool children = false;
  bool zeroes = false;
  bool stdio = false;
  uint64_t entries = 20;
};

void show(const Arguments& arguments, const browser::TopOptions& options) {
  if (arguments.stdio || !browser::has_terminal()) {
    browser::print_live(options, arguments.entries);
  } else {
    report::SourceFinder sources(arguments.sources.roots());
    browser::browse_live(options, sources);
  }
}

int run(const Arguments& arguments) {
  if (!(arguments.delay >= kLeastDelaySeconds && arguments.delay <= kMostDelaySeconds)) {
    throw Error(fmt::format("cannot refresh every {} seconds", arguments.delay),
                fmt::format("Give -d {} to {}.", kLeastDelaySeconds, kMostDelaySeconds));
  }
  browser::TopOptions options{
      .recording = {.scope = arguments.scope.scope(),
                    .chunks = {{.interval_ns = static_cast<uint64_t>(arguments.delay * kNsPerSecond)}},
                    .tell = say},
      .table = {.keys = report::parse_sort_keys(arguments.sort)},
      .zeroes = arguments.zeroes};
  const bool has_scope = !options.recording.scope.is_command();
  if (!has_scope) options.recording.scope.all_cpus = true;
  arguments.sampling.apply(options.recording);
  if (arguments.children) options.table.shares = report::Shares::kTotalThenSelf;
  try {
    show(arguments, options);
  } catch (const Error& error) {
    if (has_scope || !std::string_view(error.what()).starts_with("cannot open the event")) throw;
    throw Error(error.what(), error.remedy() + "\nWith no -p, top watches the whole machine, which needs more rights.");
  }
  return 0;
}

}  // namespace

Verb top_verb() {
  const auto arguments = std::make_shared<Arguments>();
  Verb verb{.name = "top",
            .summary = "Show where a running process, or the whole machine, spends its time right now",
            .examples = {"jitprof top -p com.example.Shop", "jitprof top --sort pid,sym",
                         "jitprof top -p 1234 -e page-faults --stdio"},
            .options =
                {
                    {"-d,--delay", &arguments->delay, "SECONDS", "The time between refreshes"},
                    {"-z,--zero", &arguments->zeroes, "", "Show only the samples since the last refresh"},
                    {"-s,--sort", &arguments->sort, "KEYS", "What makes a row: " + report::all_sort_keys()},
                    {"--children", &arguments->children, "", "Order by total time, which includes callees"},
                    {"--stdio", &arguments->stdio, "", "Print a table at each refresh, as it does into a pipe"},
                    {"-E,--entries", &arguments->entries, "N", "The rows of each printed table"},
                    arguments->sources.option(),
                },
            .run = [arguments] { return run(*arguments); }};
  std::ranges::move(arguments->sampling.options(), std::back_inserter(verb.options));
  std::ranges::move(arguments->scope.options(), std::back_inserter(verb.options));
  return verb;
}

}  // namespace jitprof::cli
