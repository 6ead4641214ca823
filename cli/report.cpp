#include <fmt/core.h>

#include <charconv>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "browser/recorded.h"
#include "browser/terminal.h"
#include "cli/source_options.h"
#include "cli/verbs.h"
#include "cli/view_options.h"
#include "profile/load.h"
#include "report/jit_view.h"
#include "report/record_counts.h"
#include "report/table.h"

namespace jitprof::cli {
namespace {

constexpr double kDefaultCallPercent = 0.5;

struct Arguments {
  ViewOptions view;
  std::string sort = "dso,sym";
  bool stdio = false;
  bool stats = false;
  bool jit = false;
  bool group = false;
  bool children = false;
  bool no_children = false;
  bool sample_counts = false;
  std::string percentage = "absolute";
  std::optional<double> percent_limit;
  bool call_graph = false;
  SourceOptions sources;
};

/// perf's -g takes an optional list. Callers and callees are both shown, so its order changes nothing.
std::optional<double> call_percent_limit(Arguments& arguments) {
  const std::string mode = arguments.call_graph ? arguments.view.take_argument() : "";
  if (!arguments.call_graph || mode == "none") return std::nullopt;
  double limit = kDefaultCallPercent;
  for (const std::string_view word : split(mode, ",")) {
    if (word == "graph" || word == "caller" || word == "callee") continue;
    if (std::from_chars(word.begin(), word.end(), limit).ptr != word.end()) {
      throw Error(fmt::format("-g does not take '{}'", word),
                  "Give it nothing, 'none' or a least percentage. For folded stacks: jitprof export");
    }
  }
  return limit;
}

int run(Arguments& arguments) {
  report::TableOptions table{.keys = report::parse_sort_keys(arguments.sort),
                             .shows_sample_counts = arguments.sample_counts,
                             .is_relative = arguments.percentage == "relative",
                             .groups_events = arguments.group,
                             .percent_limit = arguments.percent_limit,
                             .call_percent_limit = call_percent_limit(arguments)};
  if (arguments.children) table.shares = report::Shares::kTotalThenSelf;
  if (arguments.no_children) table.shares = report::Shares::kSelfOnly;
  if (arguments.stdio && !table.percent_limit) table.percent_limit = 0;
  const profile::Filter filter = arguments.view.filter();
  const profile::LoadOptions load{.filter = filter,
                                  .lines = report::lines_needed_for(table.keys, filter),
                                  .keeps_threads = std::ranges::any_of(table.keys, report::is_about_thread)};

  const std::vector<perfdata::Recording> recordings = arguments.view.open();
  OutputFile out("-");
  if (arguments.stats) {
    report::print_record_counts(recordings, out);
  } else if (arguments.jit) {
    profile::OpenProfile& open = profile::load_until_exit(recordings, {.filter = filter, .keeps_code = true});
    report::print_jit_view(open, filter, table, out);
  } else if (const profile::Profile& profile = profile::load_until_exit(recordings, load).profile;
             arguments.stdio || arguments.group || profile.tallies.empty() || !browser::has_terminal()) {
    report::print_table(profile, filter, table, out);
  } else {
    report::SourceFinder sources(arguments.sources.roots());
    browser::browse_recordings(recordings, profile, filter, table, sources);
  }
  out.commit();
  return 0;
}

}  // namespace

Verb report_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "report",
          .summary = "Show where a recording's time went, by method",
          .examples = {"jitprof report", "jitprof report -g --symbols 'java.util.HashMap.*'",
                       "jitprof report --sort sym,srcline --dsos '[JIT]'", "jitprof report --sort comm,tier"},
          .options = arguments->view.around(
              {
                  {"-s,--sort", &arguments->sort, "KEYS", "What makes a row: " + report::all_sort_keys()},
                  {"--stdio", &arguments->stdio, "",
                   "Print every row; a terminal otherwise gets the browser, and a pipe the hottest rows"},
                  {"--percent-limit", &arguments->percent_limit, "PERCENT",
                   "Print the rows with at least this share; by default a screenful"},
                  {"--children", &arguments->children, "", "Order by total time, which includes callees"},
                  {"--no-children", &arguments->no_children, "", "Show self time only"},
                  {"--group", &arguments->group, "", "Show all events in one table, side by side"},
                  {"-n,--show-nr-samples", &arguments->sample_counts, "", "Show each row's own samples"},
                  {"-g,--call-graph", &arguments->call_graph, "", "Show each row's callers and callees"},
                  {"--percentage",
                   &arguments->percentage,
                   "",
                   "Shares are of all samples, or relative to the filtered ones",
                   {"absolute", "relative"}},
                  arguments->sources.option(),
                  {"--jit", &arguments->jit, "", "Show tiers, compilations, inlining and the JVM's own time instead"},
                  {"--stats", &arguments->stats, "", "Count the records of each type instead"},
              },
              {"PERCENT", "After -g: the least share of a call (0.5), or none"}),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
