#include <fmt/core.h>

#include "base/text.h"
#include "cli/verbs.h"
#include "recorder/machine_checks.h"

namespace jitprof::cli {
namespace {

int print_checks() {
  for (const recorder::MachineCheck& check : recorder::check_machine()) {
    fmt::print("{:<7}{:<16}{}\n", check.is_limit ? "limit" : "ok", check.topic, printable(check.finding));
    if (!check.remedy.empty()) fmt::print("{:<23}lift it with: {}\n", "", check.remedy);
  }
  return 0;
}

}  // namespace

Verb doctor_verb() {
  return {.name = "doctor",
          .summary = "Show what this machine allows, and the command that lifts each limit",
          .examples = {"jitprof doctor"},
          .run = print_checks};
}

}  // namespace jitprof::cli
