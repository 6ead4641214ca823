#pragma once

// What users are told about a verb. --help, the man pages and the shells' completion are all made from this.

#include "cli/verb.h"

namespace jitprof::cli {

inline constexpr const char* kProductSummary = "A profiler for the JVM on Linux";
inline constexpr const char* kFirstCommands[] = {"jitprof record -- java -jar app.jar", "jitprof report"};

/// What a shell should offer for a value.
enum class ValueKind { kNone, kText, kChoice, kFile, kFolder, kProcess, kProgram };

struct OptionUsage {
  /// "-i" and "--input"; empty for a positional argument.
  std::vector<std::string> names;
  ValueKind kind = ValueKind::kNone;
  /// "FILE", or "a|b" for choices.
  std::string value_name;
  std::vector<std::string> choices;
  std::string help;
  /// "(default: X)", or empty if there is no single value, which leaves it to `help`.
  std::string defaults;
  bool repeats = false;

  std::string help_with_defaults() const { return defaults.empty() ? help : help + " " + defaults; }
};

struct Usage {
  /// Defaults are read from the options' targets, so this must come before parsing.
  explicit Usage(const Verb& described);

  /// What follows "jitprof VERB".
  std::string synopsis() const;

  const Verb& verb;
  std::vector<OptionUsage> options;
};

std::string joined(const std::vector<std::string>& parts, std::string_view separator);

std::string verb_help(const Usage& usage);
std::string product_help(const std::vector<Verb>& verbs);

}  // namespace jitprof::cli
