#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/text.h"
#include "tests/support/shell.h"
#include "tests/support/skip.h"

namespace jitprof {
namespace {

using test::contains;

std::vector<std::string> lines_from(const test::Scratch& scratch, const std::string& command) {
  const std::string output = scratch.output_of(command);
  const std::vector<std::string_view> lines = split(output, "\r\n");
  REQUIRE_MESSAGE(!lines.empty(), command);
  return {lines.begin(), lines.end()};
}

std::vector<std::string> verbs(const test::Scratch& scratch) {
  return lines_from(scratch, "jitprof --help | sed -nE 's/^  ([a-z-]+)  .*/\\1/p'");
}

std::vector<std::string> options(const test::Scratch& scratch, const std::string& verb) {
  return lines_from(scratch, fmt::format("jitprof {} --help | grep -oE '^  (-[^ ,]+(, )?)+' | tr ', ' '\\n'", verb));
}

/// Installs in share/.
void install(const test::Scratch& scratch) {
  scratch.output_of(fmt::format(
      "meson install -C {} --no-rebuild --destdir \"$PWD/staged\" && mv \"$(find staged -type d -name share)\" .",
      test::quote(test::build_path("."))));
}

/// What is typed at a terminal, and the arguments that jitprof then gets.
using Completions = std::vector<std::pair<std::string, std::string>>;

Completions completions(const test::Scratch& scratch) {
  scratch.output_of("mkdir outer-folder && touch outer-file 'two words.data'");
  Completions cases = {
      {"anno\t", "annotate"},
      {"--vers\t", "--version"},
      {"help anno\t", "help|annotate"},
      {"export --format fi\t", "export|--format|firefox"},
      {"export --format=fi\t", "export|--format=firefox"},
      {"report -f -i two\t--no-chi\t", "report|-f|-i|two words.data|--no-children"},
      {"report --input=two\t", "report|--input=two words.data"},
      {"report --sort two\t", "report|--sort|two"},
      {"script --no-inl\t", "script|--no-inline"},
      {"diff outer-fi\t two\t", "diff|outer-file|two words.data"},
      {"gate --judge oute\tx", "gate|--judge|outer-folder/x"},
      {"record -e cycles:u --qui\t", "record|-e|cycles:u|--quiet"},
      {"record -F 99 sha256su\t two\t", "record|-F|99|sha256sum|two words.data"},
      {"record -- sha256su\t", "record|--|sha256sum"},
      {"record true --durat\t", "record|true|--durat"},
  };
  for (const std::string& verb : verbs(scratch)) cases.emplace_back(verb + " --hel\t", verb + "|--help");
  return cases;
}

void check_completions(const test::Scratch& scratch, const std::string& shell, const std::string& setup) {
  const Completions cases = completions(scratch);
  std::string keys = setup + "\njitprof() { local IFS='|'; echo \"$*\" >>got; }\n";
  for (const auto& [typed, expected] : cases) keys += "jitprof " + typed + "\n";
  scratch.write("keys", keys + "exit\n");
  const std::string screen =
      scratch.output_of(fmt::format("rm -f got; TERM=vt100 script -qc '{}' screen <keys", shell));
  const std::vector<std::string> got = lines_from(scratch, "cat got");
  REQUIRE_MESSAGE(got.size() == cases.size(), screen);
  for (size_t i = 0; i < got.size(); ++i) CHECK(got[i] == cases[i].second);
}

}  // namespace

TEST_CASE("each verb's help opens with examples") {
  const test::Scratch scratch;
  for (const std::string& verb : verbs(scratch)) {
    const std::string help = scratch.output_of(fmt::format("jitprof {} --help", verb));
    CHECK_MESSAGE(help.starts_with("Examples:\n  "), verb);
    CHECK_MESSAGE(contains(help.substr(0, help.find("\n\n")), "jitprof " + verb), verb);
    CHECK(scratch.output_of("jitprof help " + verb) == help);
  }
}

TEST_CASE("help states the defaults, not the values that were given with it") {
  const test::Scratch scratch;
  const std::string help = scratch.output_of("jitprof script -i other --no-inline --help | tr -s ' \\n' ' '");
  CHECK(contains(help, "(default: perf.data)"));
  CHECK(contains(help, "(default: --inline)"));
  CHECK(contains(scratch.output_of("jitprof annotate -h | tr -s ' \\n' ' '"), "(default: 0.5)"));
}

TEST_CASE("man shows each verb's options, and examples that can be pasted") {
  SKIP_UNLESS(test::has_program("man"), "needs man");
  const test::Scratch scratch;
  install(scratch);
  CHECK(scratch.output_of("find share ! -perm -o=r").empty());
  const auto page = [&](const std::string& name) {
    const test::Result shown = scratch.run("LC_ALL=C.UTF-8 MANWIDTH=400 man --warnings=w -M share/man " + name);
    CHECK(shown.err == "");
    return shown.out;
  };
  const std::string overview = page("jitprof");
  for (const std::string& verb : verbs(scratch)) {
    CHECK(contains(overview, "jitprof-" + verb + "(1)"));
    const std::string text = page("jitprof " + verb);
    for (const std::string& option : options(scratch, verb)) CHECK_MESSAGE(contains(text, " " + option), verb, option);
    for (const std::string& example : lines_from(scratch, "jitprof " + verb + " -h | sed '1d;/^$/q'"))
      CHECK_MESSAGE(contains(text, example), example);
  }
}

TEST_CASE("bash completes verbs, options, values and commands") {
  const test::Scratch scratch;
  check_completions(scratch, "bash --norc", "source <(jitprof --completion bash)");
}

TEST_CASE("bash-completion finds the installed script") {
  const std::string library = "/usr/share/bash-completion/bash_completion";
  const test::Scratch scratch;
  SKIP_UNLESS(scratch.run("test -e " + library).status == 0, "needs bash-completion");
  install(scratch);
  check_completions(scratch, "bash --norc", "XDG_DATA_DIRS=$PWD/share; source " + library);
}

TEST_CASE("zsh completes them too, installed or sourced") {
  SKIP_UNLESS(test::has_program("zsh"), "needs zsh");
  const test::Scratch installed;
  install(installed);
  const std::string start = "autoload compinit; compinit -u -D";
  check_completions(installed, "zsh -f", "fpath+=($PWD/share/zsh/site-functions); " + start);
  check_completions(test::Scratch(), "zsh -f", start + "; source <(jitprof --completion zsh)");
}

}  // namespace jitprof
