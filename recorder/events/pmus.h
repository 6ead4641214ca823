#pragma once

// The kernel's sources of events, as sysfs describes them.

#include "recorder/events/event_spec.h"

namespace jitprof::recorder {

struct Term {
  std::string name;
  std::optional<std::string> value;

  /// 1 if it has no value. Throws Error.
  uint64_t number() const;
};

/// Reads "event=0x3c,edge".
std::vector<Term> parse_terms(std::string_view list);

class Pmu {
 public:
  /// Sorted by name.
  static std::vector<Pmu> all_in(const std::string& folder);

  const std::string& name() const { return name_; }
  /// As in perf, "imc" and "uncore_imc" both stand for uncore_imc_0, uncore_imc_1 and so on.
  bool answers_to(const std::string& pattern) const;
  /// One of the kinds of core in a CPU that has several.
  bool is_kind_of_core() const;

  /// The events that it names itself, sorted.
  std::vector<std::string> aliases() const;
  bool has_alias(const std::string& alias) const;
  /// The terms that it takes.
  std::vector<std::string> fields() const;

  /// One of its events, with nothing configured.
  EventSpec blank_event() const;
  /// Sets a field, or all those of an alias. False if the term is neither. Throws Error for a bad value.
  bool apply(const Term& term, EventSpec& event) const;

 private:
  Pmu(std::string name, std::string folder) : name_(std::move(name)), folder_(std::move(folder)) {}

  std::optional<std::string> line_of(const std::string& file) const;
  bool set_field(const Term& term, EventSpec& event) const;

  std::string name_;
  std::string folder_;
};

/// The member that "config", "config1" or "config2" stands for, or null.
uint64_t* config_named(std::string_view name, EventSpec& event);

}  // namespace jitprof::recorder
