#include <memory>

#include "base/error.h"
#include "cli/verbs.h"
#include "cli/view_options.h"
#include "report/build_ids.h"
#include "symbols/debug_info.h"
#include "symbols/running_kernel.h"

namespace jitprof::cli {
namespace {

struct Arguments {
  InputOptions input;
  report::BuildIdChoice choice;
  bool kernel = false;
};

std::string line_of(Bytes build_id, const std::string& owner) {
  if (build_id.empty()) throw Error(owner + " has no build id", "A program gets one if it is linked with --build-id.");
  return symbols::hex_of(build_id) + "\n";
}

std::string listing_of(const Arguments& arguments) {
  if (arguments.kernel) return line_of(bytes_of(symbols::running_kernel_build_id()), "the running kernel");
  const std::vector<std::string> words = arguments.input.words();
  if (const auto file = words.size() == 1 ? symbols::ElfFile::open(words[0]) : std::nullopt) {
    return line_of(file->build_id(), words[0]);
  }
  return report::build_id_list(arguments.input.open(), arguments.choice);
}

int run(const Arguments& arguments) {
  OutputFile out("-");
  out.write(listing_of(arguments));
  out.commit();
  return 0;
}

}  // namespace

Verb buildid_list_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "buildid-list",
          .summary = "List the build ids of a recording's files, or print an ELF file's",
          .examples = {"jitprof buildid-list", "jitprof buildid-list -i service.data --with-hits --missing",
                       "jitprof buildid-list -i /usr/bin/java"},
          .options = arguments->input.around({
              {"-H,--with-hits", &arguments->choice.only_sampled, "", "Only the files that are on some stack"},
              {"--missing", &arguments->choice.only_missing, "", "Only the files that this machine lacks"},
              {"-k,--kernel", &arguments->kernel, "", "Print the running kernel's build id instead"},
          }),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace jitprof::cli
