#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <memory>

#include "base/file.h"
#include "cli/verbs.h"
#include "recorder/events/event_catalog.h"
#include "recorder/events/event_opener.h"
#include "recorder/events/tracepoints.h"

namespace jitprof::cli {
namespace {

using recorder::EventKind;

struct Arguments {
  std::vector<std::string> words;
  bool only_names = false;
};

struct Kind {
  std::string_view word;
  std::string_view long_word;
  std::string_view title;
};

/// By EventKind.
constexpr std::array<Kind, recorder::kEventKinds.size()> kKinds = {{{"jvm", "java", "JVM event"},
                                                                    {"hw", "hardware", "Hardware event"},
                                                                    {"sw", "software", "Software event"},
                                                                    {"cache", "hwcache", "Hardware cache event"},
                                                                    {"pmu", "pmu", "Kernel PMU event"},
                                                                    {"vendor", "pfm", "Vendor event"},
                                                                    {"tracepoint", "tracepoint", "Tracepoint event"}}};

bool names_kind(const std::string& word, const Kind& kind) { return word == kind.word || word == kind.long_word; }

bool matches(const std::string& word, const recorder::NamedEvent& event) {
  const std::string pattern = word.find_first_of("*?[") == std::string::npos ? "*" + word + "*" : word;
  return fnmatch(pattern.c_str(), event.name.c_str(), FNM_CASEFOLD) == 0 || word == event.alias;
}

bool can_count(const std::string& name) { return recorder::can_count(recorder::parse_events(name).front()); }

std::string line_of(const recorder::NamedEvent& event, const Kind& kind) {
  return fmt::format("  {:50} [{}]{}\n", event.alias.empty() ? event.name : event.name + " OR " + event.alias,
                     kind.title, event.description.empty() ? "" : "\n       " + event.description);
}

int run(const Arguments& arguments) {
  std::vector<std::string> patterns = arguments.words.empty() ? std::vector<std::string>{"*"} : arguments.words;
  std::erase_if(patterns, [](const std::string& word) {
    return std::ranges::any_of(kKinds, [&](const Kind& kind) { return names_kind(word, kind); });
  });
  std::string text;
  std::optional<Error> problem;
  for (const EventKind id : recorder::kEventKinds) {
    const Kind& kind = kKinds[static_cast<size_t>(id)];
    const bool is_named =
        std::ranges::any_of(arguments.words, [&](const auto& word) { return names_kind(word, kind); });
    // libpfm4 goes by the CPU's model, even in a virtual machine that has no counters.
    if (!is_named && (patterns.empty() || (id == EventKind::kVendor && !can_count("cycles")))) continue;
    if (id == EventKind::kTracepoint) problem = recorder::tracefs_problem();
    for (const recorder::NamedEvent& event : recorder::events_of_kind(id)) {
      if (!is_named && std::ranges::none_of(patterns, [&](const auto& word) { return matches(word, event); })) continue;
      if ((id == EventKind::kHardware || id == EventKind::kCache) && !can_count(event.name)) continue;
      text += arguments.only_names ? event.name + "\n" : line_of(event, kind);
    }
  }
  OutputFile out("-");
  out.write(text);
  out.commit();
  if (text.empty()) std::fputs("jitprof: This machine has no such events.\n", stderr);
  if (problem) std::fprintf(stderr, "jitprof: %s\n%s\n", problem->what(), problem->remedy().c_str());
  return 0;
}

}  // namespace

Verb list_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "list",
          .summary = "List the events that this machine has",
          .examples = {"jitprof list", "jitprof list hw cache", "jitprof list 'syscalls:sys_enter_*'"},
          .options = {{"what", &arguments->words, "KIND|PATTERN",
                       "jvm, hw, sw, cache, pmu, vendor or tracepoint; a part of a name; or a name with * and ?"},
                      {"--raw-dump", &arguments->only_names, "", "Print only the names"}},
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
