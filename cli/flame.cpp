#include <fmt/core.h>

#include <memory>

#include "base/text.h"
#include "cli/say.h"
#include "cli/verbs.h"
#include "cli/view_options.h"
#include "profile/load.h"
#include "report/flame_page.h"
#include "report/flame_pauses.h"
#include "report/quality_text.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  ViewOptions view;
  std::string output = "flame.html";
};

int run(const Arguments& arguments) {
  const std::vector<perfdata::Recording> recordings = arguments.view.open();
  OutputFile out = output_of(recordings, arguments.output);
  report::FlameTimeline timeline;
  const profile::LoadOptions options{.filter = arguments.view.filter(),
                                     .lines = symbols::Lines::kJit,
                                     .on_sample = [&](const profile::TimedSample& sample) { timeline.add(sample); }};
  const profile::Profile& profile = profile::load_until_exit(recordings, options).profile;
  report::add_pauses(recordings, profile, timeline);
  const profile::Quality quality = quality_of(profile);
  report::write_flame_page(profile, quality, std::move(timeline), base_name(name_of(recordings)), out);
  out.commit();
  report::warn_if_amiss(profile, quality);
  if (arguments.output != "-" && isatty(STDERR_FILENO) != 0)
    say(fmt::format("Wrote {}. Open it in a browser.", arguments.output));
  return 0;
}

}  // namespace

Verb flame_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "flame",
          .summary = "Write a flame graph as one page that works offline",
          .examples = {"jitprof flame -o flame.html", "jitprof flame -i service.data --time +30, -o warm.html"},
          .options = arguments->view.around({
              {"-o,--output", &arguments->output, "FILE", "Where to write; - is standard output"},
          }),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
