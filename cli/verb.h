#pragma once

// Verbs describe their options as data, so that only parser.cpp pays for compiling CLI11.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace jitprof::cli {

struct Option {
  /// "-i,--input"; a name with no dash is positional; "--children,!--no-children" is a flag with its negation.
  std::string names;
  /// A bool is a flag. A vector may be given several times. A string's or number's first value is the default.
  std::variant<bool*, std::string*, uint64_t*, double*, std::optional<uint64_t>*, std::optional<double>*,
               std::vector<std::string>*>
      target;
  std::string value_name;
  std::string help;
  std::vector<std::string> choices;
  /// If not empty, the value of a long option that is given last or just before another option.
  std::string implicit_value;
};

struct Verb {
  std::string name;
  std::string summary;
  /// Command lines, which open the verb's help.
  std::vector<std::string> examples;
  std::vector<Option> options;
  /// If set, takes everything from "--" or the first word that is no option.
  std::vector<std::string>* command = nullptr;
  /// The exit status for bad usage and for an Error.
  int failure_status = 1;
  /// Returns the exit status. It owns what the options point to.
  std::function<int()> run;
};

/// Fills in the options of the verb that the arguments name, runs it, and returns the exit status.
int run_command_line(const std::vector<Verb>& verbs, int argc, char** argv);

}  // namespace jitprof::cli
