// stored/ has a recording in format version 1, which every later jitprof must read. Never make it anew: add another.
// It is of java-samples/hello.java on JDK 21, with only that class compiled, by: record -z -e cpu-clock:u -F 199

#include "jitdump/summary.h"
#include "perfdata/recording.h"
#include "tests/support/shell.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

// Rows of JIT code only, since the libraries differ between machines.
constexpr const char* kRows =
    "jitprof report -d '[JIT]' --sort comm,tier,sym,srcline,compiled -n --percent-limit 1.5 -i $recording |"
    " grep -v '^#' | tr -s ' '";
constexpr std::string_view kExpectedRows = R"( 78.53% 78.53% 128 main C2 hello.isPrime hello.java:5 hello.countPrimes
 8.59% 8.59% 14 main C2 hello.isPrime hello.java:4 hello.countPrimes
 1.84% 1.84% 3 main C2 hello.sumDigits hello.java:26 hello.sumDigits
 1.84% 1.84% 3 main C2 java.lang.StringLatin1.toChars StringLatin1.java:76 hello.sumDigits
 1.23% 4.29% 2 main C2 hello.sumDigits hello.java:25 hello.sumDigits
 0.00% 98.16% 0 main stub call_stub ??:0 call_stub
 0.00% 97.55% 0 main interpreted hello.main hello.java:34 hello.main
 0.00% 87.12% 0 main C2 hello.countPrimes hello.java:15 hello.countPrimes
 0.00% 1.84% 0 main C1 hello.sumDigits hello.java:25 hello.sumDigits
 0.00% 1.84% 0 main C2 java.lang.String.toCharArray String.java:4337 hello.sumDigits
 0.00% 1.84% 0 main interpreted java.lang.invoke.LambdaForm.compileToBytecode LambdaForm.java:849 java.lang.invoke.LambdaForm.compileToBytecode
 0.00% 1.84% 0 main interpreted java.lang.invoke.MethodHandleNatives.linkCallSite MethodHandleNatives.java:239 java.lang.invoke.MethodHandleNatives.linkCallSite
)";

TEST_CASE("a stored recording, with its dumps, side files and summary, stays readable") {
  const Scratch scratch;
  scratch.output_of("cp -r " + quote(source_path("tests/report/stored")) + "/* .");
  CHECK(scratch.output_of(std::string("recording=hello.data; ") + kRows) == kExpectedRows);
  CHECK(scratch.output_of(std::string("recording=jitted; jitprof inject -j -i hello.data -o jitted && ") + kRows) ==
        kExpectedRows);
  CHECK(contains(scratch.output_of("jitprof report -i hello.data"), "100.00% of the 158 in JIT code"));
  CHECK(contains(scratch.output_of("jitprof annotate -i hello.data isPrime"), "idiv"));

  const perfdata::Recording recording(scratch.path("hello.data"));
  CHECK(recording.features().hostname == "example");
  const auto summary = jitdump::read_summary_of(scratch.path("hello.data.jit"), recording.events().front().ids);
  REQUIRE(summary);
  CHECK(summary->user_ns == 864'483'000);
  CHECK(summary->system_ns == 54'518'000);
}

}  // namespace
}  // namespace jitprof::test
