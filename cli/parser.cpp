#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/verb.h"

namespace jitprof::cli {
namespace {

void add_option(CLI::App& app, const Option& option) {
  std::visit(
      [&]<typename Target>(Target* target) {
        if constexpr (std::is_same_v<Target, bool>) {
          app.add_flag(option.names, *target, option.help)->take_last();
        } else {
          CLI::Option* added = app.add_option(option.names, *target, option.help)->type_name(option.value_name);
          if constexpr (std::is_same_v<Target, std::vector<std::string>>) {
            added->allow_extra_args(added->get_positional());
          } else {
            added->take_last();
          }
          if constexpr (std::is_same_v<Target, std::string> || std::is_arithmetic_v<Target>) {
            added->capture_default_str();
          }
          if constexpr (std::is_same_v<Target, uint64_t> || std::is_same_v<Target, std::optional<uint64_t>>) {
            // CLI11 would wrap a negative number around.
            added->check([](const std::string& value) { return value.starts_with('-') ? value + " is negative" : ""; });
          }
          if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
        }
      },
      option.target);
}

void parse(CLI::App& app, const Verb& verb, std::vector<std::string> words) {
  for (const Option& option : verb.options) add_option(app, option);
  if (verb.command != nullptr) {
    app.add_option("command", *verb.command, "The command to run, with its arguments")->type_name("CMD");
    app.positionals_at_end();
  }
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    const auto option = std::ranges::find(verb.options, *word, &Option::names);
    const bool is_bare = option != verb.options.end() && (word + 1 == words.end() || word[1].starts_with('-'));
    if (is_bare && !option->implicit_value.empty()) *word += "=" + option->implicit_value;
  }
  std::ranges::reverse(words);
  app.parse(words);
}

void print_error(std::string_view message, std::string_view remedy) {
  // fmt::print would throw if the terminal has gone.
  std::fputs(fmt::format("jitprof: {}\n{}\n", printable(message), remedy).c_str(), stderr);
}

int run_verb(const Verb& verb, const std::vector<std::string>& words) {
  std::string description = verb.summary + "\n\nExamples:\n";
  for (const std::string& example : verb.examples) description += "  " + example + "\n";
  CLI::App app(description, "jitprof " + verb.name);
  try {
    parse(app, verb, words);
    return verb.run();
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    print_error(error.what(), fmt::format("See: jitprof {} --help", verb.name));
  } catch (const Error& error) {
    print_error(error.what(), error.remedy());
  } catch (const std::exception& error) {
    print_error(error.what(), "If the machine is not short of memory or disk, please report this as a bug.");
  }
  return verb.failure_status;
}

void print_verbs(std::FILE* out, const std::vector<Verb>& verbs) {
  fmt::print(out, "A profiler for the JVM on Linux.\n\n  jitprof record -- java -jar app.jar\n  jitprof report\n\n");
  for (const Verb& verb : verbs) fmt::print(out, "  {:<10}{}\n", verb.name, verb.summary);
  fmt::print(out, "\nFor a verb's options: jitprof VERB --help\n");
}

}  // namespace

int run_command_line(const std::vector<Verb>& verbs, int argc, char** argv) {
  if (argc < 2) {
    print_verbs(stderr, verbs);
    return 1;
  }
  const std::string first = argv[1];
  if (first == "--version") {
    fmt::print("jitprof {}\n", JITPROF_VERSION);
    return 0;
  }
  if (first == "--help" || first == "-h" || first == "help") {
    print_verbs(stdout, verbs);
    return 0;
  }
  const auto verb = std::ranges::find(verbs, first, &Verb::name);
  if (verb == verbs.end()) {
    print_error(fmt::format("there is no verb '{}'", first), "See: jitprof --help");
    return 1;
  }
  return run_verb(*verb, {argv + 2, argv + argc});
}

}  // namespace jitprof::cli
