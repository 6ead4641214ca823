// perf's syntax for events: NAME[/TERMS/][:MODIFIERS], and {EVENT,...}[:MODIFIERS] for a group.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "perfdata/event_names.h"
#include "recorder/events/event_catalog.h"
#include "recorder/events/event_spec.h"
#include "recorder/events/pmus.h"
#include "recorder/events/tracepoints.h"
#include "recorder/events/vendor_events.h"

namespace jitprof::recorder {
namespace {

using Events = std::vector<EventSpec>;

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kCommonModifiers = "ukp";
constexpr std::array kCommonTerms = {"period", "freq", "name", "call-graph", "config", "config1", "config2"};

void apply_modifiers(std::string_view letters, EventSpec& event) {
  for (const char letter : letters) {
    if (letter == 'u') {
      event.only_user = true;
    } else if (letter == 'k') {
      event.only_kernel = true;
    } else if (kOtherModifiers.find(letter) != kNone) {
      if (!event.has_modifier(letter)) event.other_modifiers += letter;
    } else if (letter != 'p' || ++event.precise_level > kMaxPreciseLevel) {
      throw Error(fmt::format("the event '{}' has a bad modifier '{}'", event.name, letter),
                  "Use u for user code, k for the kernel, and p to ppp for less skid.");
    }
  }
}

std::string_view without_colon(std::string_view text) { return text.substr(text.starts_with(':') ? 1 : 0); }

/// "r1a8" or "r0x1a8".
std::optional<uint64_t> raw_config(std::string_view name) {
  if (!name.starts_with('r')) return std::nullopt;
  name.remove_prefix(name.starts_with("r0x") ? 3 : 1);
  uint64_t config = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), config, 16);
  return error == std::errc() && end == name.end() ? std::optional(config) : std::nullopt;
}

/// False if it is none of the terms that every event takes.
bool apply_common_term(const Term& term, EventSpec& event) {
  if (term.name == "period" || term.name == "freq") {
    if (term.number() == 0) throw Error(fmt::format("{}=0 takes no samples", term.name), "Give 1 or more.");
    event.period = term.name == "period" ? term.number() : 0;
    event.frequency = term.name == "freq" ? term.number() : 0;
  } else if (term.name == "name") {
    event.label = term.value.value_or("");
    std::erase(event.label, '\'');
  } else if (term.name == "call-graph") {
    if (term.value != "no") throw Error("an event's call-graph can only be no", "Choose the mode with --call-graph.");
    event.omits_stacks = true;
  } else if (uint64_t* config = config_named(term.name, event)) {
    *config = term.number();
  } else {
    return false;
  }
  return true;
}

[[noreturn]] void throw_bad_term(const Term& term, std::string_view owner, std::vector<std::string> known) {
  known.insert(known.end(), kCommonTerms.begin(), kCommonTerms.end());
  throw Error(fmt::format("{} has no term '{}'", owner, term.name),
              hint_at_nearest(term.name, known) + "See the events with: jitprof list");
}

EventSpec event_of_pmu(const Pmu& pmu, std::string_view terms) {
  EventSpec event = pmu.blank_event();
  event.name = fmt::format("{}/{}/", pmu.name(), terms);
  for (const Term& term : parse_terms(terms)) {
    if (apply_common_term(term, event) || pmu.apply(term, event)) continue;
    const std::optional<perfdata::GenericEvent> generic = perfdata::generic_event_named(term.name);
    const bool is_core = pmu.name() == "cpu" || pmu.is_kind_of_core();
    if (const std::optional<uint64_t> raw = raw_config(term.name)) {
      event.config = *raw;
    } else if (generic && generic->type != PERF_TYPE_SOFTWARE && is_core) {
      // The upper half chooses among kinds of core.
      event.config = generic->config | (pmu.is_kind_of_core() ? uint64_t{pmu.blank_event().type} << 32 : 0);
      event.type = generic->type;
    } else {
      std::vector<std::string> known = pmu.fields();
      std::ranges::move(pmu.aliases(), std::back_inserter(known));
      throw_bad_term(term, pmu.name(), std::move(known));
    }
  }
  return event;
}

Events tracepoints_named(const std::string& pattern) {
  Events events;
  for (const std::string& name : tracepoints_matching(pattern)) {
    if (const std::optional<uint64_t> id = tracepoint_id(name)) {
      events.push_back({.name = name,
                        .type = PERF_TYPE_TRACEPOINT,
                        .config = *id,
                        .tracepoint = name,
                        .is_optional = name != pattern});
    }
  }
  return events;
}

class Parser {
 public:
  explicit Parser(const std::string& pmu_folder) : pmu_folder_(pmu_folder) {}

  Events group_or_event(std::string_view text) const {
    if (text.find_first_of("{}") == kNone) return event(text);
    const size_t end = text.find('}');
    if (text.rfind('{') != 0 || end == kNone) {
      throw Error(fmt::format("the braces in '{}' make no group", text),
                  "Write a group as in: '{cycles,instructions}:u'");
    }
    Events members = parse_events(text.substr(1, end - 1), pmu_folder_);
    for (EventSpec& member : members) {
      member.is_member = &member != &members.front();
      apply_modifiers(without_colon(text.substr(end + 1)), member);
    }
    return members;
  }

 private:
  Events event(std::string_view text) const {
    if (text.find('/') != kNone) return event_with_terms(text);
    // A name may have colons itself, and a vendor's unit mask may look like one of the rarer modifiers.
    const size_t colon = std::min(text.rfind(':'), text.size());
    std::string_view modifiers = without_colon(text.substr(colon));
    Events events = named(std::string(text.substr(0, colon)), modifiers.find_first_not_of(kCommonModifiers) == kNone);
    if (events.empty() && colon != text.size()) {
      events = named(std::string(text), true);
      if (events.empty())
        throw_unknown(modifiers.find_first_not_of(kCommonModifiers) == kNone ? text.substr(0, colon) : text);
      modifiers = {};
    }
    if (events.empty()) throw_unknown(text);
    for (EventSpec& one : events) apply_modifiers(modifiers, one);
    return events;
  }

  Events event_with_terms(std::string_view text) const {
    const size_t start = text.find('/');
    const size_t end = text.find('/', start + 1);
    if (end == kNone) {
      throw Error(fmt::format("the terms of '{}' have no closing slash", text), "Write them as in: cpu/event=0x3c/");
    }
    const std::string name(text.substr(0, start));
    const std::string_view terms = text.substr(start + 1, end - start - 1);
    Events events;
    for (const Pmu& pmu : Pmu::all_in(pmu_folder_)) {
      if (pmu.answers_to(name)) events.push_back(event_of_pmu(pmu, terms));
    }
    if (events.empty()) {
      events = named(name, true);
      if (events.empty()) throw_unknown(name);
      for (EventSpec& one : events) {
        one.name += fmt::format("/{}/", terms);
        for (const Term& term : parse_terms(terms)) {
          if (!apply_common_term(term, one)) throw_bad_term(term, name, {});
        }
      }
    }
    for (EventSpec& one : events) apply_modifiers(without_colon(text.substr(end + 1)), one);
    return events;
  }

  /// The cheapest places are asked first.
  Events named(const std::string& name, bool asks_vendor) const {
    if (const auto generic = perfdata::generic_event_named(name)) {
      return {{.name = name, .type = generic->type, .config = generic->config}};
    }
    if (const auto raw = raw_config(name)) return {{.name = name, .type = PERF_TYPE_RAW, .config = *raw}};
    Events events;
    if (std::ranges::count(name, ':') == 1) {
      events = tracepoints_named(name);
    } else {
      for (const Pmu& pmu : Pmu::all_in(pmu_folder_)) {
        if (pmu.has_alias(name)) events.push_back(event_of_pmu(pmu, name));
      }
    }
    if (const auto vendor = events.empty() && asks_vendor ? vendor_event_named(name) : std::nullopt) return {*vendor};
    return events;
  }

  [[noreturn]] void throw_unknown(std::string_view name) const {
    const std::string failure = fmt::format("there is no event '{}'", name);
    if (const std::optional<Error> problem = std::ranges::count(name, ':') > 0 ? tracefs_problem() : std::nullopt) {
      throw Error(fmt::format("{}; {}", failure, problem->what()), problem->remedy());
    }
    std::vector<std::string> names;
    for (const EventKind kind : kEventKinds) {
      for (NamedEvent& known : events_of_kind(kind, pmu_folder_)) {
        if (kind == EventKind::kJvm && known.name == name) {
          throw Error(fmt::format("{} is not one of the kernel's events", name),
                      fmt::format("Give it plainly, to record: jitprof record -e {}", name));
        }
        names.push_back(std::move(known.name));
      }
    }
    throw Error(failure,
                hint_at_nearest(name, names) + "See all with: jitprof list" +
                    (has_vendor_library() ? "" : "\nThe names that a CPU's maker uses need libpfm4 installed."));
  }

  const std::string& pmu_folder_;
};

}  // namespace

std::vector<std::string> split_event_list(std::string_view list) {
  std::vector<std::string> items(1);
  bool in_group = false;
  bool in_terms = false;
  for (const char letter : list) {
    if (letter == '{' || letter == '}') in_group = letter == '{';
    if (letter == '/') in_terms = !in_terms;
    if (letter == ',' && !in_group && !in_terms) {
      items.emplace_back();
    } else if (letter != ' ') {
      items.back() += letter;
    }
  }
  std::erase(items, "");
  return items;
}

std::vector<EventSpec> parse_events(std::string_view list, const std::string& pmu_folder) {
  Events events;
  for (const std::string& text : split_event_list(list)) {
    std::ranges::move(Parser(pmu_folder).group_or_event(text), std::back_inserter(events));
  }
  if (events.empty()) throw Error("-e names no event", "Give one, as in: -e cpu-clock");
  return events;
}

}  // namespace jitprof::recorder
