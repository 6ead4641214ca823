#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "base/error.h"
#include "cli/verbs.h"
#include "cli/view_options.h"
#include "profile/load.h"
#include "report/collapsed.h"
#include "report/quality_text.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  ViewOptions view;
  std::string format = "collapsed";
  std::string output = "-";
  report::CollapsedOptions collapsed;
};

/// The first event that has samples. Notes each of the others.
uint32_t choose_event(profile::Profile& profile) {
  std::optional<uint32_t> chosen;
  for (uint32_t event = 0; event < profile.events.size(); ++event) {
    if (profile.events[event].total.samples == 0) continue;
    if (chosen) {
      profile.notes.push_back(fmt::format("Only {} is exported. For {}, name it with --event.",
                                          profile.events[*chosen].name, profile.events[event].name));
    }
    chosen = chosen.value_or(event);
  }
  return chosen.value_or(0);
}

int run(const Arguments& arguments) {
  const perfdata::Recording recording = arguments.view.open();
  if (std::error_code ignored; std::filesystem::equivalent(recording.path(), arguments.output, ignored)) {
    throw Error(fmt::format("{} is the recording itself", arguments.output), "Give -o another file.");
  }
  OutputFile out(arguments.output);
  profile::Profile profile = profile::load(recording, {.filter = arguments.view.filter()});
  report::write_collapsed(profile, choose_event(profile), arguments.collapsed, out);
  out.commit();
  report::warn_if_amiss(profile);
  return 0;
}

}  // namespace

Verb export_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "export",
          .summary = "Write a recording's stacks for other tools",
          .examples = {"jitprof export --format collapsed -o stacks.txt",
                       "jitprof export --threads | flamegraph.pl > flame.svg"},
          .options = arguments->view.around({
              {"--format", &arguments->format, "", "One line for each stack, as FlameGraph reads it", {"collapsed"}},
              {"-o,--output", &arguments->output, "FILE", "Where to write; - is standard output"},
              {"--threads", &arguments->collapsed.starts_with_thread, "", "Start each stack with its thread's name"},
              {"--weight", &arguments->collapsed.counts_weight, "", "Count in the event's unit, not in samples"},
          }),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
