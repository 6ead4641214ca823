#include "report/script.h"

#include <memory>

#include "cli/verbs.h"
#include "cli/view_options.h"
#include "report/quality_text.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  ViewOptions view;
  std::vector<std::string> fields;
  bool hides_stacks = false;
  bool shows_inlined = true;
  bool shows_nanoseconds = false;
};

int run(const Arguments& arguments) {
  const report::ScriptOptions options{.fields = report::FieldChoice(arguments.fields),
                                      .shows_stacks = !arguments.hides_stacks,
                                      .shows_inlined = arguments.shows_inlined,
                                      .shows_nanoseconds = arguments.shows_nanoseconds};
  const profile::Filter filter = arguments.view.filter();
  OutputFile out("-");
  const std::vector<perfdata::Recording> recordings = arguments.view.open();
  const profile::Profile& profile = report::print_script(recordings, filter, options, out);
  out.commit();
  report::warn_if_amiss(profile);
  return 0;
}

}  // namespace

Verb script_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "script",
          .summary = "Print every sample, in the text of perf script",
          .examples = {"jitprof script | stackcollapse-perf.pl", "jitprof script -G -F tid,time,ip,sym,srcline",
                       "jitprof script -F +pid,-period"},
          .options = arguments->view.around({
              {"-F,--fields", &arguments->fields, "[TYPE:]FIELD,...",
               "What to print; +FIELD and -FIELD change the default, which is perf's. The fields are " +
                   report::all_script_fields()},
              {"-G,--hide-call-graph", &arguments->hides_stacks, "", "Print one line for each sample, with no stack"},
              {"--inline,!--no-inline", &arguments->shows_inlined, "", "Give inlined methods lines of their own"},
              {"--ns", &arguments->shows_nanoseconds, "", "Print times to the nanosecond"},
          }),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
