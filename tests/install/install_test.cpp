#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/support/jdks.h"
#include "tests/support/shell.h"

namespace jitprof {

TEST_CASE("an installed tree can be moved and still loads its own agent") {
  const test::Scratch scratch;
  scratch.output_of(fmt::format(
      "meson install -C {} --no-rebuild --destdir \"$PWD/staged\" && program=$(find staged -path '*/bin/jitprof') && "
      "mv \"${{program%/bin/jitprof}}\" 'moved tree' && ln -s 'moved tree/bin/jitprof' link",
      test::quote(test::build_path("."))));

  // meson test puts the build folder on the library path.
  scratch.output_of(
      fmt::format("env -u LD_LIBRARY_PATH ./link record -- {} hello 1000000", test::jdks().front().java()));
  CHECK(test::contains(scratch.output_of("./link report --stdio"), "hello.isPrime"));
  CHECK(test::contains(scratch.output_of("grep -aoh '/[^/]*/lib/jitprof/libprofjvmti.so' perf.data"), "/moved tree/"));
}

}  // namespace jitprof
