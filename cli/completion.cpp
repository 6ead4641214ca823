#include <fmt/core.h>

#include "cli/manuals.h"

namespace jitprof::cli {
namespace {

std::string quoted(std::string_view word) {
  std::string text = "'";
  for (const char character : word) text += character == '\'' ? "'\\''" : std::string(1, character);
  return text + "'";
}

// Before this comes _jitprof_verb, which sets the variables `verbs`, `flags`, `values` and `rest`. Each of `values`,
// and `rest` for the words that are no options, is the arguments of _jitprof_offer.
constexpr const char* kBashFunctions = R"bash(
_jitprof_offer() {
  local word=${COMP_WORDS[COMP_CWORD]} prefix=
  if [[ $word == [=:] ]]; then word=; fi
  case $1 in
    text | '') return ;;
    file) compopt -o default; return ;;
    folder) compopt -o dirnames; return ;;
    program) mapfile -t COMPREPLY < <(compgen -A command -- "$word"); return ;;
    process)
      local processes=(/proc/[0-9]*)
      prefix=${word%"${word##*,}"}
      set -- words "${processes[*]#/proc/}"
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$2" -- "${word#"$prefix"}")
}

# The argument is the index of the command's first word.
_jitprof_command() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif (($1 == COMP_CWORD)); then
    _jitprof_offer program
  else
    _jitprof_offer file
  fi
}

_jitprof() {
  local verbs flags rest i word awaited='' last=''
  local -A values=()
  _jitprof_verb "${COMP_WORDS[1]}"
  if ((COMP_CWORD == 1)); then _jitprof_offer words "$verbs help --help --version"; return; fi
  if [[ ${COMP_WORDS[1]} == help ]]; then _jitprof_offer words "$verbs"; return; fi

  for ((i = 2; i <= COMP_CWORD; ++i)); do
    word=${COMP_WORDS[i]}
    # bash makes words of their own of the = in --output=FILE and the : in cycles:u.
    if [[ $word == [=:] ]]; then
      awaited=${awaited:-$last}
    elif ((i == COMP_CWORD)); then
      break
    elif [[ $awaited ]]; then
      last=$awaited awaited=
    elif [[ $word == -- && $rest == command ]]; then
      _jitprof_command $((i + 1)); return
    elif [[ $word == -* ]]; then
      last=text awaited=${values[$word]:-}
    elif [[ $rest == command ]]; then
      _jitprof_command "$i"; return
    fi
  done

  if [[ $awaited ]]; then
    _jitprof_offer "${awaited%% *}" "${awaited#* }"
  elif [[ $word == -* || ! $rest ]]; then
    _jitprof_offer words "$flags ${!values[*]}"
  elif [[ $rest == command ]]; then
    _jitprof_command "$COMP_CWORD"
  else
    _jitprof_offer "${rest%% *}" "${rest#* }"
  fi
}

complete -F _jitprof jitprof
)bash";

/// The arguments of _jitprof_offer.
std::string bash_offer(const OptionUsage& option) {
  switch (option.kind) {
    case ValueKind::kChoice:
      return "words " + joined(option.choices, " ");
    case ValueKind::kFile:
      return "file";
    case ValueKind::kFolder:
      return "folder";
    case ValueKind::kProcess:
      return "process";
    case ValueKind::kProgram:
      return "program";
    default:
      return "text";
  }
}

std::string bash_case(const Usage& usage) {
  std::vector<std::string> flags;
  std::vector<std::string> values;
  std::string rest;
  for (const OptionUsage& option : usage.options) {
    if (option.names.empty() && option.kind != ValueKind::kText) rest = bash_offer(option);
    for (const std::string& name : option.names) {
      if (option.kind == ValueKind::kNone) {
        flags.push_back(name);
      } else {
        values.push_back(fmt::format("[{}]={}", name, quoted(bash_offer(option))));
      }
    }
  }
  return fmt::format("    {})\n      flags={} rest={}\n      values=({})\n      ;;\n", usage.verb.name,
                     quoted(joined(flags, " ")), quoted(usage.verb.command != nullptr ? "command" : rest),
                     joined(values, " "));
}

/// For a field of one of _arguments' specifications.
std::string zsh_field(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (std::string_view("\\[]:").find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

std::string zsh_action(const OptionUsage& option) {
  switch (option.kind) {
    case ValueKind::kChoice:
      return "(" + zsh_field(joined(option.choices, " ")) + ")";
    case ValueKind::kFile:
      return "_files";
    case ValueKind::kFolder:
      return "_files -/";
    case ValueKind::kProcess:
      return "_sequence compadd - /proc/<->(\\:t)";
    case ValueKind::kProgram:
      return "_cmdstring";
    default:
      return "_guard '^-*' " + quoted(zsh_field(option.value_name));
  }
}

std::string zsh_case(const Usage& usage) {
  const bool takes_command = usage.verb.command != nullptr;
  std::vector<std::string> specifications;
  for (const OptionUsage& option : usage.options) {
    const bool is_flag = option.kind == ValueKind::kNone;
    const std::string value = is_flag ? "" : fmt::format(":{}:{}", zsh_field(option.value_name), zsh_action(option));
    if (option.names.empty()) specifications.push_back(quoted((option.repeats ? "*" : ":") + value));
    const std::string once = option.repeats ? "*" : "(" + joined(option.names, " ") + ")";
    for (const std::string& name : option.names) {
      const char* value_place = name.starts_with("--") ? "=" : "+";
      specifications.push_back(quoted(fmt::format("{}{}{}[{}]{}", once, name, is_flag ? "" : value_place,
                                                  zsh_field(option.help_with_defaults()), value)));
    }
  }
  if (takes_command) specifications.emplace_back("'(-)1:command:_command_names -e' '*::argument:_normal'");
  return fmt::format("    {})\n      _arguments -s -S \\\n        {}\n      ;;\n", usage.verb.name,
                     joined(specifications, " \\\n        "));
}

}  // namespace

std::string bash_completion(const std::vector<Verb>& verbs) {
  std::vector<std::string> names;
  std::string cases;
  for (const Verb& verb : verbs) {
    names.push_back(verb.name);
    cases += bash_case(Usage(verb));
  }
  return fmt::format("# shellcheck shell=bash\n\n_jitprof_verb() {{\n  verbs={}\n  case $1 in\n{}  esac\n}}\n{}",
                     quoted(joined(names, " ")), cases, kBashFunctions);
}

std::string zsh_completion(const std::vector<Verb>& verbs) {
  std::string summaries;
  std::string cases;
  for (const Verb& verb : verbs) {
    summaries += "    " + quoted(verb.name + ":" + verb.summary) + "\n";
    cases += zsh_case(Usage(verb));
  }
  return fmt::format(R"zsh(#compdef jitprof

_jitprof() {{
  local -a verbs=(
{}  )
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    if [[ $PREFIX == -* ]]; then compadd -- --help --version; else _describe verb verbs; fi
    return
  fi
  local curcontext=${{curcontext%:*:*}}:jitprof-$words[2]:
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}

# compinit loads this file as the function's body. It can also be sourced.
if [[ $funcstack[1] == _jitprof ]]; then _jitprof "$@"; else compdef _jitprof jitprof; fi
)zsh",
                     summaries, cases);
}

}  // namespace jitprof::cli
