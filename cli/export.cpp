#include <fmt/core.h>
#include <unistd.h>

#include <memory>

#include "base/error.h"
#include "cli/verbs.h"
#include "cli/view_options.h"
#include "profile/load.h"
#include "report/collapsed.h"
#include "report/firefox.h"
#include "report/pprof.h"
#include "report/quality_text.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  ViewOptions view;
  std::string format;
  std::string output = "-";
  report::CollapsedOptions collapsed;
  bool native_lines = false;
};

std::string format_of(const Arguments& arguments) {
  if (!arguments.format.empty()) return arguments.format;
  const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return arguments.output.ends_with(ending); });
  };
  if (ends_in({".pprof", ".pprof.gz", ".pb", ".pb.gz", ".prof"})) return "pprof";
  if (ends_in({".json", ".json.gz"})) return "firefox";
  if (ends_in({".gz", ".html", ".svg"})) {
    throw Error(fmt::format("no format has a name like {}", arguments.output),
                "End it in .txt, .pb.gz or .json.gz, or give --format. For a page: jitprof flame");
  }
  return "collapsed";
}

/// The first event that has samples. Notes each of the others.
uint32_t choose_event(profile::Profile& profile) {
  std::optional<uint32_t> chosen;
  for (uint32_t event = 0; event < profile.events.size(); ++event) {
    if (profile.events[event].total.samples == 0) continue;
    const bool is_twin = profile.events[event].own && profile.events[event].unit == profile::Unit::kCount;
    if (chosen && !is_twin) {
      profile.notes.push_back(fmt::format("Only {} is exported. For {}, name it with --event.",
                                          profile.events[*chosen].name, profile.events[event].name));
    }
    chosen = chosen.value_or(event);
  }
  return chosen.value_or(0);
}

int run(const Arguments& arguments) {
  const std::string format = format_of(arguments);
  const std::vector<perfdata::Recording> recordings = arguments.view.open();
  OutputFile out = output_of(recordings, arguments.output);
  if (format == "pprof" && isatty(out.descriptor().get()) != 0) {
    throw Error("pprof's format is binary, and the output is a terminal", "Add -o FILE.");
  }
  profile::LoadOptions load{.filter = arguments.view.filter()};
  load.keeps_threads = format != "collapsed" || arguments.collapsed.starts_with_thread;
  load.counts_objects = format == "pprof";
  if (format != "collapsed") load.lines = symbols::Lines::kJit;
  if (arguments.native_lines) load.lines = symbols::Lines::kAll;
  std::deque<profile::TimedSample> samples;
  if (format == "firefox") load.on_sample = [&](const profile::TimedSample& sample) { samples.push_back(sample); };
  profile::Profile& profile = profile::load_until_exit(recordings, load).profile;
  const uint32_t event = choose_event(profile);
  report::CollapsedOptions collapsed = arguments.collapsed;
  collapsed.counts_weight |= profile.events[event].own.has_value();

  if (format == "pprof") {
    report::write_pprof(profile, event, out);
  } else {
    report::StreamWriter stream(out, arguments.output.ends_with(".gz"));
    format == "collapsed" ? report::write_collapsed(profile, event, collapsed, stream)
                          : report::write_firefox(profile, samples, event, collapsed.counts_weight, stream);
  }
  out.commit();
  report::warn_if_amiss(profile);
  return 0;
}

}  // namespace

Verb export_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "export",
          .summary = "Write a recording's stacks for other tools",
          .examples = {"jitprof export --format collapsed -o stacks.txt", "jitprof export -o cpu.pb.gz",
                       "jitprof export -o timeline.json.gz", "jitprof export --threads | flamegraph.pl > flame.svg"},
          .options = arguments->view.around({
              {"--format",
               &arguments->format,
               "",
               "By default -o's ending decides: .pb.gz is pprof, .json is firefox",
               {"collapsed", "pprof", "firefox"}},
              {"-o,--output", &arguments->output, "FILE", "Where to write; - is standard output"},
              {"--threads", &arguments->collapsed.starts_with_thread, "",
               "Start each collapsed stack with its thread's name"},
              {"--weight", &arguments->collapsed.counts_weight, "",
               "Count in the event's unit, not in samples, as wall, alloc and lock always do"},
              {"--native-lines", &arguments->native_lines, "", "Read native code's lines and inlined functions too"},
          }),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
