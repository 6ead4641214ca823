#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/manuals.h"
#include "recorder/process/command.h"

namespace jitprof::cli {
namespace {

void add_option(CLI::App& app, const Option& option) {
  std::visit(
      [&]<typename Target>(Target* target) {
        if constexpr (std::is_same_v<Target, bool>) {
          app.add_flag(option.names, *target)->take_last();
        } else {
          CLI::Option* added = app.add_option(option.names, *target)->type_name(option.value_name);
          if constexpr (std::is_same_v<Target, std::vector<std::string>>) {
            added->allow_extra_args(added->get_positional());
          } else {
            added->take_last();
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

void parse(const Verb& verb, std::vector<std::string> words) {
  CLI::App app;
  for (const Option& option : verb.options) add_option(app, option);
  if (verb.command != nullptr) {
    app.add_option("command", *verb.command);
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

int print(const std::string& text) {
  OutputFile out("-");
  out.write(text);
  out.commit();
  return 0;
}

int run_verb(const Verb& verb, const std::vector<std::string>& words) {
  const Usage usage(verb);
  try {
    parse(verb, words);
  } catch (const CLI::CallForHelp&) {
    return print(verb_help(usage));
  } catch (const CLI::ParseError& error) {
    throw Error(error.what(), fmt::format("See: jitprof {} --help", verb.name));
  }
  return verb.run();
}

/// For a command line that starts with no verb.
int describe_product(const std::vector<Verb>& verbs, const std::string& first, const std::string& second) {
  if (first == "--version") return print("jitprof " JITPROF_VERSION "\n");
  if (first == "--help" || first == "-h" || first == "help") {
    const auto verb = std::ranges::find(verbs, second, &Verb::name);
    return print(verb != verbs.end() ? verb_help(Usage(*verb)) : product_help(verbs));
  }
  if (first == "--completion") {
    if (second != "bash" && second != "zsh") throw Error("--completion needs a shell", "Give bash or zsh.");
    return print(second == "bash" ? bash_completion(verbs) : zsh_completion(verbs));
  }
  if (first != "--man-pages") throw Error(fmt::format("there is no verb '{}'", first), "See: jitprof --help");
  if (second.empty()) throw Error("--man-pages needs a folder", "Give one, as in: jitprof --man-pages man1");
  write_man_pages(verbs, second);
  return 0;
}

}  // namespace

int run_command_line(const std::vector<Verb>& verbs, int argc, char** argv) {
  if (argc < 2) {
    std::fputs(product_help(verbs).c_str(), stderr);
    return 1;
  }
  const auto verb = std::ranges::find(verbs, argv[1], &Verb::name);
  try {
    if (verb == verbs.end()) return describe_product(verbs, argv[1], argc > 2 ? argv[2] : "");
    return run_verb(*verb, {argv + 2, argv + argc});
  } catch (const recorder::CommandError& error) {
    print_error(error.what(), error.remedy());
    return error.status;
  } catch (const Error& error) {
    print_error(error.what(), error.remedy());
  } catch (const std::exception& error) {
    print_error(error.what(), "If the machine is not short of memory or disk, please report this as a bug.");
  }
  return verb != verbs.end() ? verb->failure_status : 1;
}

}  // namespace jitprof::cli
