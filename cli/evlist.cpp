#include <fmt/core.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "cli/verbs.h"
#include "cli/view_options.h"
#include "perfdata/attr_text.h"
#include "perfdata/feature_sections.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  InputOptions input;
  bool is_verbose = false;
  bool shows_rate = false;
  bool shows_groups = false;
};

std::string listing_of(const perfdata::Recording& recording, const Arguments& arguments) {
  std::vector<std::string> lines;
  for (const perfdata::Event& event : recording.events()) {
    std::string& line = lines.emplace_back(printable(event.name));
    if (arguments.is_verbose) {
      line += ": " + perfdata::describe_attr(event.attr);
    } else if (arguments.shows_rate) {
      line += fmt::format(": sample_{}={}", event.attr.freq ? "freq" : "period", event.attr.sample_period);
    }
    line += '\n';
  }
  for (const perfdata::EventGroup& group : perfdata::groups_of(recording.metadata())) {
    if (!arguments.shows_groups) break;
    lines[group.first].insert(0, "{");
    for (std::string& line : std::span(lines).subspan(group.first, group.size)) line.back() = ',';
    std::string& last = lines[group.first + group.size - 1];
    last.replace(last.size() - 1, 1, "}\n");
  }
  std::string text;
  for (const std::string& line : lines) text += line;
  return text;
}

int run(const Arguments& arguments) {
  if (arguments.shows_groups && (arguments.is_verbose || arguments.shows_rate)) {
    throw Error("-g shows only names", "Leave out -v and -F, or -g.");
  }
  OutputFile out("-");
  const auto recordings = arguments.input.open();
  for (const perfdata::Recording& recording : recordings) {
    if (recordings.size() > 1) out.write(fmt::format("# {}\n", printable(recording.path())));
    out.write(listing_of(recording, arguments));
  }
  out.commit();
  return 0;
}

}  // namespace

Verb evlist_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "evlist",
          .summary = "List the events of a recording",
          .examples = {"jitprof evlist", "jitprof evlist -v -i service.data"},
          .options = arguments->input.around({
              {"-v,--verbose", &arguments->is_verbose, "", "Decode each event's attr"},
              {"-F,--freq", &arguments->shows_rate, "", "Show each event's frequency or period"},
              {"-g,--group", &arguments->shows_groups, "", "Show groups in braces"},
          }),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
