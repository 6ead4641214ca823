#include "base/file.h"

#include <doctest/doctest.h>

#include "base/error.h"
#include "base/text.h"
#include "tests/support/shell.h"

namespace jitprof {

TEST_CASE("output that is not committed leaves the earlier file and nothing else") {
  const test::Scratch scratch;
  OutputFile(scratch.write("out/file", "earlier")).write("later");
  CHECK(scratch.output_of("ls out; cat out/file; stat -c ' %a' out/file") == "file\nearlier 600\n");
}

TEST_CASE("mapping a FIFO is refused and does not hang") {
  const test::Scratch scratch;
  scratch.output_of("mkfifo pipe");
  CHECK_THROWS_AS(MappedFile(scratch.path("pipe")), Error);
}

TEST_CASE("printable text has no control characters and keeps the rest") {
  CHECK(printable("a\n\x1b[2J\xc2\x9b größe") == "a\\x0a\\x1b[2J\\x9b größe");
  CHECK(printable("€😀\x9b\xc0\x80\xed\xa0\x80\xe2\x82") == R"(€😀\x9b\xc0\x80\xed\xa0\x80\xe2\x82)");
}

}  // namespace jitprof
