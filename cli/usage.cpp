#include "cli/usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace jitprof::cli {
namespace {

constexpr size_t kPageWidth = 80;
constexpr size_t kHelpColumn = 28;

ValueKind kind_of(const Option& option) {
  if (std::holds_alternative<bool*>(option.target)) return ValueKind::kNone;
  if (!option.choices.empty()) return ValueKind::kChoice;
  const std::string& name = option.value_name;
  if (name.starts_with("FILE") || name.starts_with("PATH")) return ValueKind::kFile;
  if (name.starts_with("FOLDER")) return ValueKind::kFolder;
  if (name.starts_with("PID")) return ValueKind::kProcess;
  return name == "CMD" ? ValueKind::kProgram : ValueKind::kText;
}

std::string default_of(const Option& option, const std::vector<std::string>& names) {
  return std::visit(
      [&]<typename Target>(Target* target) -> std::string {
        if constexpr (std::is_same_v<Target, bool>) {
          if (option.names.find('!') != std::string::npos) return *target ? names.front() : names.back();
          return "";
        } else if constexpr (std::is_same_v<Target, std::vector<std::string>>) {
          return joined(*target, " ");
        } else if constexpr (std::is_same_v<Target, std::string> || std::is_arithmetic_v<Target>) {
          return fmt::format("{}", *target);
        } else {
          return *target ? fmt::format("{}", **target) : "";
        }
      },
      option.target);
}

OptionUsage usage_of(const Option& option) {
  OptionUsage usage{.kind = kind_of(option),
                    .value_name = option.choices.empty() ? option.value_name : joined(option.choices, "|"),
                    .choices = option.choices,
                    .help = option.help,
                    .repeats = std::holds_alternative<std::vector<std::string>*>(option.target)};
  for (const std::string_view name : split(option.names, ",!")) {
    if (name.starts_with('-')) usage.names.emplace_back(name);
  }
  std::vector<std::string> defaults;
  if (const std::string value = default_of(option, usage.names); !value.empty())
    defaults.push_back("default: " + value);
  if (!option.implicit_value.empty()) defaults.push_back("with no value: " + option.implicit_value);
  if (!defaults.empty()) usage.defaults = "(" + joined(defaults, "; ") + ")";
  return usage;
}

/// The label, then the text in lines that start at `column`. The `ending` stays on one line.
std::string paragraph(const std::string& label, size_t column, const std::string& text, std::string_view ending = "") {
  std::vector<std::string_view> words = split(text, " ");
  if (!ending.empty()) words.push_back(ending);
  std::string result;
  std::string line = label;
  if (!label.empty() && label.size() + 2 > column) result = std::exchange(line, "") + "\n";
  line.resize(column, ' ');
  for (const std::string_view word : words) {
    if (line.size() > column && line.size() + 1 + word.size() > kPageWidth) {
      result += std::exchange(line, std::string(column, ' ')) + "\n";
    }
    line.append(line.size() > column ? " " : "").append(word);
  }
  return result + line + "\n";
}

}  // namespace

Usage::Usage(const Verb& described) : verb(described) {
  for (const Option& option : verb.options) options.push_back(usage_of(option));
  options.push_back({.names = {"-h", "--help"}, .help = "Show the examples and options"});
}

std::string Usage::synopsis() const {
  std::string text = "[OPTION...]";
  for (const OptionUsage& option : options) {
    if (option.names.empty()) text += fmt::format(" [{}{}]", option.value_name, option.repeats ? "..." : "");
  }
  return verb.command != nullptr ? text + " [[--] CMD [ARG...]]" : text;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string verb_help(const Usage& usage) {
  std::string text = fmt::format("Examples:\n  {}\n\n{}\nUsage: jitprof {} {}\n", joined(usage.verb.examples, "\n  "),
                                 paragraph("", 0, usage.verb.summary + "."), usage.verb.name, usage.synopsis());
  for (const OptionUsage& option : usage.options) {
    const char* space = option.names.empty() || option.value_name.empty() ? "" : " ";
    const std::string label = "  " + joined(option.names, ", ") + space + option.value_name;
    text += paragraph(label, kHelpColumn, option.help, option.defaults);
  }
  return text;
}

std::string product_help(const std::vector<Verb>& verbs) {
  std::string text = fmt::format("{}.\n\n", kProductSummary);
  for (const char* command : kFirstCommands) text += fmt::format("  {}\n", command);
  text += "\n";
  size_t longest = 0;
  for (const Verb& verb : verbs) longest = std::max(longest, verb.name.size());
  for (const Verb& verb : verbs) text += paragraph("  " + verb.name, longest + 4, verb.summary);
  return text + "\nFor a verb's examples and options: jitprof VERB --help\n";
}

}  // namespace jitprof::cli
