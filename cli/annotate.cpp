#include <fmt/core.h>

#include <memory>

#include "base/error.h"
#include "cli/source_options.h"
#include "cli/verbs.h"
#include "cli/view_options.h"
#include "report/annotation_text.h"
#include "report/annotator.h"
#include "report/method_lookup.h"
#include "report/quality_text.h"
#include "report/table.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  ViewOptions view;
  std::string symbol;
  SourceOptions sources;
  double percent_limit = 0.5;
  bool stdio = false;
};

int run(Arguments& arguments) {
  const std::string name = arguments.view.take_argument();
  if (!name.empty() && !arguments.symbol.empty()) {
    throw Error(fmt::format("both '{}' and '{}' were named", name, arguments.symbol), "Name one method.");
  }
  const std::string query = name + arguments.symbol;
  report::SourceFinder sources(arguments.sources.roots());
  const profile::Filter filter = arguments.view.filter();
  const std::vector<perfdata::Recording> recordings = arguments.view.open();
  profile::CodeProfile code(filter);
  code.add(recordings);
  const auto method = query.empty() ? std::nullopt : std::optional(report::find_method(code, query));

  report::Annotator annotator(code, sources, arguments.percent_limit);
  OutputFile out("-");
  const std::vector<profile::Amount> selected = report::selected_by_event(code.profile);
  for (uint32_t event = 0; event < selected.size(); ++event) {
    if (selected[event].samples == 0) continue;
    const report::Annotation annotation =
        method ? annotator.annotate(*method, event) : annotator.hottest_regions(event, filter);
    if (method && annotation.listings.empty()) continue;
    out.write(report::title_of(code.profile.events[event], selected[event]) +
              report::skid_notice(event_named(recordings, code.profile.events[event].name)) +
              report::annotation_text(annotation, code.profile));
  }
  out.write(report::quality_text(code.profile, "# "));
  out.commit();
  return 0;
}

}  // namespace

Verb annotate_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      .name = "annotate",
      .summary = "Show a method's source lines and instructions with their samples",
      .examples = {"jitprof annotate", "jitprof annotate HashMap.getNode",
                   "jitprof annotate --source-path core/src/main/java:lib-sources.jar 'Parser.next(int)'"},
      .options = arguments->view.around(
          {
              {"-s,--symbol", &arguments->symbol, "METHOD", "The same, as perf spells it"},
              arguments->sources.option(),
              {"--percent-limit", &arguments->percent_limit, "PERCENT", "Fold instructions with less; 0 folds none"},
              {"--stdio", &arguments->stdio, "", "Print plain text, as it does anyway"},
          },
          {"METHOD", "A method or native function; without one, the hottest regions"}),
      .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
