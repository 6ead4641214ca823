#include "inject/inject.h"

#include <fmt/core.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "cli/verbs.h"
#include "perfdata/recording.h"

namespace jitprof::cli {
namespace {

struct InjectOptions {
  inject::Request request{.input = "perf.data"};
  bool jit = false;
  bool force = false;
};

int run(const InjectOptions& options) {
  const inject::Request& request = options.request;
  if (!options.jit) throw Error("there is nothing to inject", "Add -j to inject JIT code.");
  if (request.output.empty()) throw Error("inject needs a name for its output", "Add -o FILE.");
  if (!options.force) perfdata::require_own_file(request.input);
  const inject::Outcome outcome = inject::inject(request);
  for (const std::string& note : outcome.notes) fmt::print(stderr, "jitprof: {}\n", printable(note));
  if (outcome.images == 0) {
    fmt::print(stderr, "jitprof: no sample of {} is in code from a JIT dump, so there are no images.\n",
               printable(request.input));
  }
  return 0;
}

}  // namespace

Verb inject_verb() {
  const auto options = std::make_shared<InjectOptions>();
  inject::Request& request = options->request;
  return {.name = "inject",
          .summary = "Copy a recording so that perf and other tools can name its JIT code",
          .examples = {"jitprof inject -j -i perf.data -o perf.data.jitted", "perf report -i perf.data.jitted"},
          .options = {{"-j,--jit", &options->jit, "", "Write JIT code as ELF images, and map them in the output"},
                      {"-i,--input", &request.input, "FILE", "The recording; - is standard input"},
                      {"-o,--output", &request.output, "FILE", "The new recording; its images go in FILE.jit/"},
                      {"--all-code", &request.all_code, "", "Also write images of code that no sample touches"},
                      {"-f,--force", &options->force, "", "Read a recording that belongs to another user"}},
          .run = [options] { return run(*options); }};
}

}  // namespace jitprof::cli
