#include "report/script_fields.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace jitprof::report {
namespace {

using namespace field;

struct NamedField {
  std::string_view name;
  Fields field;
  uint64_t sample_type = 0;  ///< what a sample must have for it
};

constexpr std::array<NamedField, 19> kFields = {{
    {"comm", kComm},
    {"pid", kPid, PERF_SAMPLE_TID},
    {"tid", kTid, PERF_SAMPLE_TID},
    {"time", kTime, PERF_SAMPLE_TIME},
    {"cpu", kCpu, PERF_SAMPLE_CPU},
    {"period", kPeriod},
    {"event", kEvent},
    {"ip", kIp, PERF_SAMPLE_IP},
    {"sym", kSym},
    {"symoff", kSymOff},
    {"dso", kDso},
    {"addr", kAddr, PERF_SAMPLE_ADDR},
    {"srcline", kSrcLine},
    {"insn", kInsn},
    {"insnlen", kInsnLen},
    {"brstack", kBrStack},
    {"brstacksym", kBrStackSym},
    {"brstackoff", kBrStackOff},
    {"trace", kTrace},
}};

/// By PERF_TYPE_*. perf has no prefix for cache events.
constexpr std::array<std::string_view, PERF_TYPE_MAX> kPrefixes = {"hw:", "sw:", "trace:", "", "raw:", "break:"};

constexpr Fields kHeading = kComm | kTid | kCpu | kTime | kEvent;
constexpr Fields kLocation = kIp | kSym | kSymOff | kDso;

Fields field_named(std::string_view name) {
  const auto* found = std::ranges::find(kFields, name, &NamedField::name);
  if (found != kFields.end()) return found->field;
  throw Error(fmt::format("there is no field '{}'", name), fmt::format("-F takes {}.", all_script_fields()));
}

bool has_sign(std::string_view word) { return word.starts_with('+') || word.starts_with('-'); }

}  // namespace

std::string all_script_fields() {
  std::string names;
  for (const NamedField& named : kFields) names.append(names.empty() ? "" : ", ").append(named.name);
  return names;
}

FieldChoice::FieldChoice(const std::vector<std::string>& lists) {
  types_.fill({kHeading | kPeriod | kLocation});
  types_[PERF_TYPE_RAW].fields |= kAddr;
  types_[PERF_TYPE_TRACEPOINT].fields = kHeading | kTrace;
  for (const std::string& list : lists) apply(list);
}

void FieldChoice::apply(std::string_view list) {
  const std::string_view prefix = list.substr(0, list.find(':') + 1);
  const std::vector<std::string_view> words = split(list.substr(prefix.size()), ",");
  std::span<OfType> types = types_;
  if (!prefix.empty()) {
    const auto* found = std::ranges::find(kPrefixes, prefix);
    if (found == kPrefixes.end()) {
      throw Error(fmt::format("'{}' is no type of event", prefix), "-F takes hw:, sw:, trace:, raw: and break:.");
    }
    types = types.subspan(found - kPrefixes.begin(), 1);
  } else if (words.empty()) {
    throw Error("-F leaves no field for any event", "Name some fields. -F TYPE: hides the events of one type.");
  }
  const bool is_plain = std::ranges::none_of(words, has_sign);
  if (!is_plain && !std::ranges::all_of(words, has_sign)) {
    throw Error(fmt::format("-F {} mixes +field or -field with a plain list", list),
                "Give every field a sign to change the defaults, or none to replace them.");
  }
  for (OfType& type : types) {
    if (is_plain) type = {};
    type.is_default = false;
    for (const std::string_view word : words) {
      const Fields named = field_named(word.substr(is_plain ? 0 : 1));
      type.fields = word.starts_with('-') ? type.fields & ~named : type.fields | named;
      if (prefix.empty()) type.asked_for |= named;
    }
  }
}

Fields FieldChoice::fields_of(const perfdata::Event& event, bool shows_stacks) const {
  const OfType& type = types_[std::min<size_t>(event.attr.type, PERF_TYPE_MAX)];
  Fields fields = type.fields;
  if (type.is_default && shows_stacks) fields |= kLocation;
  if (event.attr.type != PERF_TYPE_TRACEPOINT) fields &= ~kTrace;
  if ((fields & (kSymOff | kSym)) == kSymOff) {
    throw Error("the field symoff needs the field sym", "Add sym, or remove symoff too.");
  }
  if ((fields & (kSrcLine | kIp)) == kSrcLine) throw Error("the field srcline needs the field ip", "Add ip.");
  for (const NamedField& named : kFields) {
    if ((fields & named.field) == 0 || (event.attr.sample_type & named.sample_type) == named.sample_type) continue;
    if ((type.asked_for & named.field) != 0) {
      throw Error(fmt::format("the samples of {} have no field '{}'", event.name, named.name),
                  "Leave it out of -F, or give it only to other events with a prefix such as hw:.");
    }
    fields &= ~named.field;
  }
  return fields;
}

}  // namespace jitprof::report
