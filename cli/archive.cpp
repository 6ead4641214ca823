#include <fmt/core.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "cli/verbs.h"
#include "cli/view_options.h"
#include "report/packer.h"
#include "report/quality_text.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  InputOptions input;
  std::string output;
  bool native_lines = false;
};

std::string default_output(perfdata::Recordings recordings) {
  return (recordings.size() == 1 && recordings[0].path() != "-" ? recordings[0].path() : "recordings") + ".tar.gz";
}

int run(Arguments& arguments) {
  arguments.input.allow_bare_recordings();
  const std::vector<perfdata::Recording> recordings = arguments.input.open();
  const std::string path = arguments.output.empty() ? default_output(recordings) : arguments.output;
  OutputFile out = output_of(recordings, path);
  if (isatty(out.descriptor().get()) != 0)
    throw Error("an archive is binary, and the output is a terminal", "Add -o FILE.");
  const profile::Profile profile = report::write_archive(recordings, arguments.native_lines, out);
  out.commit();
  report::warn_if_amiss(profile);
  if (path != "-")
    fmt::print(stderr, "jitprof: wrote {}. Unpack it with tar xf, then use any view.\n", printable(path));
  return 0;
}

}  // namespace

Verb archive_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "archive",
          .summary = "Pack a recording with its symbols, for a machine with no JDK",
          .examples = {"jitprof archive", "jitprof archive perf.data.2* -o today.tar.gz"},
          .options = arguments->input.around(
              {
                  {"-o,--output", &arguments->output, "FILE",
                   "Where to write; - is standard output (default: the recording's name and .tar.gz)"},
                  {"--native-lines", &arguments->native_lines, "", "Keep the DWARF of separate debug files too"},
              },
              {"FILE", "The recordings, as with -i"}),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
