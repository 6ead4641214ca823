#include "recorder/events/pmus.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "recorder/process/proc_files.h"

namespace jitprof::recorder {
namespace {

std::vector<std::string> sorted_names_in(const std::string& folder) {
  std::vector<std::string> names = names_in(folder);
  std::ranges::sort(names);
  return names;
}

}  // namespace

uint64_t Term::number() const {
  if (!value) return 1;
  const bool is_hex = value->starts_with("0x") || value->starts_with("0X");
  const char* end = value->data() + value->size();
  uint64_t parsed = 0;
  const std::from_chars_result result =
      std::from_chars(value->data() + (is_hex ? 2 : 0), end, parsed, is_hex ? 16 : 10);
  if (result.ec != std::errc() || result.ptr != end) {
    throw Error(fmt::format("the term {}={} has no number", name, *value), "Give one such as 60 or 0x3c.");
  }
  return parsed;
}

std::vector<Term> parse_terms(std::string_view list) {
  std::vector<Term> terms;
  for (const std::string_view text : split(list, ",")) {
    const size_t sign = text.find('=');
    terms.push_back({.name = std::string(text.substr(0, sign))});
    if (sign != std::string_view::npos) terms.back().value = text.substr(sign + 1);
  }
  return terms;
}

uint64_t* config_named(std::string_view name, EventSpec& event) {
  if (name == "config") return &event.config;
  if (name == "config1") return &event.config1;
  return name == "config2" ? &event.config2 : nullptr;
}

std::vector<Pmu> Pmu::all_in(const std::string& folder) {
  std::vector<Pmu> pmus;
  for (const std::string& name : sorted_names_in(folder)) pmus.push_back({name, fmt::format("{}/{}/", folder, name)});
  return pmus;
}

bool Pmu::answers_to(const std::string& pattern) const {
  const auto matches = [&](const std::string& whole) { return fnmatch(whole.c_str(), name_.c_str(), 0) == 0; };
  return matches(pattern) || matches(pattern + "_[0-9]*") || matches("uncore_" + pattern) ||
         matches("uncore_" + pattern + "_[0-9]*");
}

bool Pmu::is_kind_of_core() const { return line_of("cpus").has_value(); }

std::optional<std::string> Pmu::line_of(const std::string& file) const {
  const std::optional<std::string> text = read_file(folder_ + file);
  return text ? std::optional(text->substr(0, text->find('\n'))) : std::nullopt;
}

std::vector<std::string> Pmu::aliases() const {
  std::vector<std::string> names = sorted_names_in(folder_ + "events");
  // NAME.scale, NAME.unit and the like describe NAME.
  std::erase_if(names, [](const std::string& name) { return name.find('.') != std::string::npos; });
  return names;
}

bool Pmu::has_alias(const std::string& alias) const { return std::ranges::binary_search(aliases(), alias); }

std::vector<std::string> Pmu::fields() const { return sorted_names_in(folder_ + "format"); }

EventSpec Pmu::blank_event() const {
  const std::optional<uint32_t> type = parse_id(line_of("type").value_or(""));
  if (!type) throw file_error("read", folder_ + "type", errno);
  // A counter that serves a whole socket names one CPU. Opened on each, it would be counted as many times.
  return {.type = *type, .cpus = parse_cpu_list(line_of("cpumask").value_or(line_of("cpus").value_or("")))};
}

// A field's file lists its bits, lowest first, in the same way as CPUs are listed: "config:0-7,32-35".
bool Pmu::set_field(const Term& term, EventSpec& event) const {
  if (uint64_t* whole = config_named(term.name, event)) {
    *whole = term.number();
    return true;
  }
  const std::string format = line_of("format/" + term.name).value_or("");
  uint64_t* config = config_named(format.substr(0, format.find(':')), event);
  if (config == nullptr) return false;
  const std::vector<int> bits = parse_cpu_list(format.substr(format.find(':') + 1));
  uint64_t value = term.number();
  for (const int bit : bits) {
    *config = (*config & ~(uint64_t{1} << bit % 64)) | (value & 1) << bit % 64;
    value >>= 1;
  }
  if (value != 0) {
    throw Error(fmt::format("{}={} does not fit the {} bits that {} has for it", term.name, term.value.value_or("1"),
                            bits.size(), name_),
                fmt::format("Give at most {:#x}.", (uint64_t{1} << bits.size()) - 1));
  }
  return true;
}

bool Pmu::apply(const Term& term, EventSpec& event) const {
  if (set_field(term, event)) return true;
  if (term.value || !has_alias(term.name)) return false;
  const std::string file = "events/" + term.name;
  for (const Term& part : parse_terms(line_of(file).value_or(""))) {
    // "?" is for the user to fill in. An alias may also suggest a period, which -F and -c overrule anyway.
    if (part.value != "?") set_field(part, event);
  }
  event.scale = std::strtod(line_of(file + ".scale").value_or("1").c_str(), nullptr);
  event.unit = line_of(file + ".unit").value_or("");
  return true;
}

}  // namespace jitprof::recorder
