#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/file.h"
#include "cli/manuals.h"

namespace jitprof::cli {
namespace {

/// roff would typeset some ASCII as other characters, which a shell does not understand when they are pasted.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char character : text) {
    constexpr std::string_view kSpecial = "\\-'`\"~^";
    constexpr const char* kEscapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(dq", "\\(ti", "\\(ha"};
    const size_t index = kSpecial.find(character);
    escaped += index != std::string_view::npos ? kEscapes[index] : std::string(1, character);
  }
  return escaped;
}

std::string bold(std::string_view text) { return "\\fB" + roff(text) + "\\fR"; }
std::string italic(std::string_view text) { return "\\fI" + roff(text) + "\\fR"; }
std::string item(const std::string& label, std::string_view text) { return ".TP\n" + label + "\n" + roff(text) + "\n"; }

std::string head(const std::string& name, std::string_view summary, const std::string& synopsis,
                 const std::vector<std::string>& examples) {
  std::string title = name;
  std::ranges::transform(title, title.begin(), toupper);
  // No hyphenation and no justification, which would cut and stretch commands.
  std::string text = fmt::format(".TH {} 1 \"\" \"jitprof {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}\n",
                                 title, JITPROF_VERSION, name, roff(summary), synopsis);
  const char* separator = ".SH EXAMPLES\n";
  for (const std::string& example : examples) text += std::exchange(separator, ".PP\n") + roff(example) + "\n";
  return text;
}

std::string verb_page(const Usage& usage) {
  const Verb& verb = usage.verb;
  std::string text = head("jitprof-" + verb.name, verb.summary,
                          bold("jitprof " + verb.name) + " " + roff(usage.synopsis()), verb.examples);
  text += ".SH OPTIONS\n";
  for (const OptionUsage& option : usage.options) {
    std::vector<std::string> label;
    if (!option.names.empty()) label.push_back(bold(joined(option.names, ", ")));
    if (!option.value_name.empty()) label.push_back(italic(option.value_name));
    text += item(joined(label, " "), option.help_with_defaults());
  }
  return text +
         fmt::format(".SH EXIT STATUS\n{} after bad usage or an error of jitprof's own.\n", verb.failure_status) +
         ".SH SEE ALSO\n.BR jitprof (1)\n";
}

std::string product_page(const std::vector<Verb>& verbs) {
  std::string text = head("jitprof", kProductSummary, bold("jitprof") + " " + italic("VERB") + " [OPTION...]",
                          {std::begin(kFirstCommands), std::end(kFirstCommands)});
  text += ".SH VERBS\n";
  for (const Verb& verb : verbs) text += item(bold("jitprof-" + verb.name) + "(1)", verb.summary);
  return text + ".SH OPTIONS\n" + item(bold("-h, --help"), "List the verbs") +
         item(bold("--version"), "Print the version") +
         item(bold("--completion") + " " + italic("bash|zsh"), "Print the completion script for that shell") +
         item(bold("--man-pages") + " " + italic("FOLDER"), "Write these pages");
}

void write_page(const std::string& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  // Unlike a profile, it is for every user.
  fchmod(file.descriptor().get(), 0644);
  file.commit();
}

}  // namespace

void write_man_pages(const std::vector<Verb>& verbs, const std::string& folder) {
  // A failure shows when the first page is written.
  mkdir(folder.c_str(), 0755);
  write_page(folder + "/jitprof.1", product_page(verbs));
  for (const Verb& verb : verbs) write_page(fmt::format("{}/jitprof-{}.1", folder, verb.name), verb_page(Usage(verb)));
}

}  // namespace jitprof::cli
