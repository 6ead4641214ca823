#include "report/diff.h"

#include <memory>

#include "cli/verbs.h"
#include "cli/view_options.h"
#include "report/flame_page.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  ViewOptions view;
  std::string first;
  std::string second;
  std::string flame;
  std::optional<double> percent_limit;
};

/// As in perf, a single recording is the later one.
std::array<std::string, 2> paths_of(const Arguments& arguments) {
  if (!arguments.second.empty()) return {arguments.first, arguments.second};
  return {"perf.data.old", arguments.first.empty() ? "perf.data" : arguments.first};
}

int run(const Arguments& arguments) {
  const std::array<std::string, 2> paths = paths_of(arguments);
  const std::vector<perfdata::Recording> before = arguments.view.open({paths[0]});
  const std::vector<perfdata::Recording> after = arguments.view.open({paths[1]});
  refuse_to_replace(before, arguments.flame);
  refuse_to_replace(after, arguments.flame);
  const report::Diff diff(before, after, arguments.view.filter());
  if (!arguments.flame.empty()) {
    OutputFile page(arguments.flame);
    report::write_flame_page(diff.comparison(), page);
    page.commit();
  }
  if (arguments.flame == "-") return 0;
  OutputFile out("-");
  diff.print_table(arguments.percent_limit, out);
  out.commit();
  return 0;
}

}  // namespace

Verb diff_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "diff",
          .summary = "Compare two recordings by method",
          .examples = {"jitprof diff", "jitprof diff old.data new.data --flame diff.html",
                       "jitprof diff --time +10,+40 --dsos '[JIT]'"},
          .options = arguments->view.without_input({
              {"before", &arguments->first, "FILE",
               "The recording before the change (perf.data.old), or a folder or quoted pattern"},
              {"after", &arguments->second, "FILE", "The one after it (perf.data); a single FILE is this one"},
              {"--flame", &arguments->flame, "FILE", "Also write a differential flame page"},
              {"--percent-limit", &arguments->percent_limit, "PERCENT",
               "Print the rows that changed by at least this share of the time before; by default the largest changes"},
          }),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
