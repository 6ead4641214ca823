#include <fmt/core.h>

#include "base/text.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

constexpr uint32_t kPid = FakeJvm::kPid;

std::string squeezed(const Scratch& scratch, const std::string& command) {
  return scratch.output_of(command + " | sed -E 's/ +/ /g; s/^ //'");
}

std::string numbered_lines(std::string_view ending) {
  std::string text;
  for (int line = 1; line <= 30; ++line) text += fmt::format("\tline {}{}", line, ending);
  return text;
}

/// `hash` has six samples inlined in `walk`, one in its own code, and one in `main`, which it calls.
struct Hashing : FakeJvm {
  Hashing() {
    const uint32_t hash = method("hash");
    compile(20, 0, method("main"), 3);
    compile(20, 1, hash, 3);
    compile(20, 2, method("walk", "(I)V"), 4, hash);
    compile(20, 3, method("walk", "(J)V"));
    for (int i = 0; i < 6; ++i) sample({in_second_half(2), in(0)});
    sample({in(1), in(0)});
    sample({in(0), in(1)});
    sample({in(2)});
    sample({in(3)});
    write();
    scratch.output_of("mkdir -p sources/app");
    scratch.write("sources/app/Main.java", numbered_lines("\n"));
  }

  void sample(const std::vector<uint64_t>& stack) { recording.sample(time += 1'000'000, kPid, stack); }
  std::string annotate(const std::string& options) const { return squeezed(scratch, "jitprof annotate " + options); }

  uint64_t time = 0;
};

TEST_CASE("annotate sums a method's lines over its code, then lists that code hottest first") {
  const Hashing program;
  const std::string text = program.annotate("hash --source-path sources");
  INFO(text);
  size_t position = 0;
  for (const char* part :
       {"skid", "app.Main.hash has 70.00% of all samples, and 80.00% with", "sources/app/Main.java",
        "\n12.50% 12.50% 10 line 10\n", "\n75.00% 20 line 20\n", "75.00% C2 code of app.Main.walk(int)",
        "... 65 instructions", "; Main.hash:20 < Main.walk:11 | line 20\n", "\n75.00% 88: add",
        "25.00% C1 code of app.Main.hash", "12.50% 6: add byte ptr [rax], al -> app.Main.main", "Named: 100.00%"}) {
    CAPTURE(part);
    REQUIRE((position = text.find(part, position)) != std::string::npos);
  }
  CHECK(program.annotate("--stdio -s app.Main.hash --source-path sources") == text);
  CHECK(contains(program.annotate("'walk(int)'"), "\n14.29% 10\n85.71% 11\n"));
  CHECK_FALSE(contains(program.annotate("hash --time 0.0065,"), "C2 code"));
  CHECK_FALSE(contains(program.annotate("hash --percent-limit 0"), "instructions"));
}

TEST_CASE("annotate without a method shows the hottest regions") {
  const Hashing program;
  const std::string first_region = " | grep -m1 'code of'";
  CHECK(program.annotate(first_region).starts_with("# 60.00% C2 code of app.Main.walk(int)"));
  CHECK(program.annotate("--symbols '*main'" + first_region).starts_with("# 10.00% C1 code of app.Main.main"));
}

TEST_CASE("annotate answers an unknown or ambiguous name with the nearest ones") {
  const Hashing program;
  const Result unknown = program.scratch.run("jitprof annotate Main.hahs");
  CHECK(unknown.status == 1);
  CHECK(contains(unknown.err, "nearest names are:\n  app.Main.hash\n"));
  CHECK(contains(program.scratch.run("jitprof annotate walk").err, "\n  app.Main.walk(int)\n  app.Main.walk(long)\n"));
  CHECK(contains(program.scratch.run("jitprof annotate hash --source-path perf.data").err, "neither a folder nor"));
}

TEST_CASE("annotate reads sources however they are saved or packed") {
  const Hashing program;
  const auto shown = [&](const std::string& root) {
    return program.annotate(fmt::format("hash --source-path {} | grep -v Main.java", root));
  };
  const std::string clean = shown("sources");
  for (const std::string& text : {"\xEF\xBB\xBF" + numbered_lines("\r\n"), numbered_lines("\r")}) {
    program.scratch.write("sources/app/Main.java", text);
    CHECK(shown("sources") == clean);
  }
  program.scratch.output_of(jdks().front().tool("jar") + " cf sources.jar -C sources app");
  CHECK(shown("home:sources.jar") == clean);
  program.scratch.write("sources/app/Main.java", numbered_lines("\x1b[2J\n"));
  CHECK(contains(shown("sources"), "line 20\\x1b[2J"));
}

TEST_CASE("a recording's file names cannot lead outside the source roots") {
  for (const std::string name : {"../../secret", "link", "absolute"}) {
    FakeJvm jvm;
    const std::string secret = jvm.scratch.write("secret", numbered_lines(" of the secret\n"));
    jvm.scratch.output_of("mkdir -p root/app && ln -s ../../secret root/app/link");
    const bool is_absolute = name == "absolute";
    jvm.compile(20, 0,
                jvm.code.add_method({is_absolute ? "Main" : "app/Main", "run", "()V", is_absolute ? secret : name}));
    jvm.recording.sample(30, kPid, {FakeJvm::in(0)});
    jvm.write();
    const std::string text = jvm.scratch.output_of("cd root && jitprof annotate -i ../perf.data --source-path . run");
    CHECK(contains(text, "was not found"));
    CHECK_FALSE(contains(text, "of the secret"));
  }
}

TEST_CASE("code of another architecture has lines but no instructions") {
  const Hashing program;
  std::string dump = program.scratch.read("perf.data.jit/jit-70.dump");
  constexpr size_t kMachineOffset = 12;
  dump[kMachineOffset] = static_cast<char>(EM_AARCH64);
  program.scratch.write("perf.data.jit/jit-70.dump", dump);
  const std::string text = program.annotate("hash");
  CHECK(contains(text, "Only x86-64 code is disassembled"));
  CHECK(contains(text, "; Main.hash:20 < Main.walk:11\n75.00% 88:\n"));
}

/// Offsets, and for a direct jump or call to the same code its mnemonic and target.
constexpr const char* kOurOutline =
    R"( | sed -E 's/^.{18} +//' | awk '$1 ~ /^[0-9a-f]+:$/ { print $1, ($4 == "^" || $4 == "v") ? $2 " " $3 : "" }')";

TEST_CASE("compiled code reads as objdump reads its image") {
  SKIP_UNLESS(has_program("objdump"), "needs objdump");
  const Scratch scratch;
  scratch.output_of("jitprof record -- " + jdks().front().java() + "-Xbatch Hot");
  const std::string text =
      squeezed(scratch, "jitprof annotate Hot.mix --source-path " + quote(source_path("tests/java")));
  INFO(text);
  CHECK(contains(scratch.output_of("echo " + quote(text) + " | grep % | grep -v '^#' | sort -rn | head -1"),
                 "the hot line"));
  CHECK(contains(text, "; Hot.mix:7 < Hot.batch:15"));

  // The hottest region's code, found among the images by its size.
  scratch.output_of("jitprof annotate --percent-limit 0 | awk '/ bytes at / { n++ } n == 1' > ours");
  scratch.output_of("jitprof inject -j -i perf.data -o jitted");
  const std::string theirs = scratch.output_of(R"sh(
    size=$(grep -oE '[0-9]+ bytes' ours | cut -d' ' -f1)
    for image in $(grep -l 'Hot\.' $(find . -name 'jitted-*.so')); do
      objcopy -O binary -j .text $image code; [ $(stat -c %s code) = $size ] && break
    done
    objdump -Dz -b binary -m i386:x86-64 -M intel --no-show-raw-insn code | awk -v size=$size '
      $1 ~ /^[0-9a-f]+:$/ { t = substr($3, 3); h = sprintf("%x", size)
        inside = $2 ~ /^(j|call)/ && $3 ~ /^0x/ && (length(t) < length(h) || (length(t) == length(h) && t "" < h ""))
        print $1, inside ? $2 " " t : "" }')sh");
  CHECK(split(theirs, "\n").size() > 30);
  CHECK(scratch.output_of(std::string("cat ours") + kOurOutline) == theirs);
}

TEST_CASE("the recorded JDK's own sources are found") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const std::string home = quote(jdk.home);
    if (scratch.run(fmt::format("test -f {0}/lib/src.zip -o -f {0}/src.zip", home)).status != 0) {
      mark_skipped(fmt::format("JDK {} has no src.zip", jdk.version));
      continue;
    }
    scratch.output_of("jitprof record -- " + jdk.java() + "-Xint hello 30000");
    const std::string text = scratch.output_of("jitprof annotate 'Integer.toString(int)'");
    CHECK(contains(text, "100.00%  interpreted"));
    CHECK(contains(text, "stringSize("));
  }
}

TEST_CASE("a native function has its lines, inlined functions and calls") {
  SKIP_UNLESS(has_program("cc"), "needs a C compiler");
  const Scratch scratch;
  scratch.write("spin.c", R"(volatile long sink;
__attribute__((noinline)) void far(void) { sink = 0; }
static inline void near(long i) { sink = sink / (i | 1) + i; }
int main(void) {
  for (long i = 0; i < 20000000; i++) {
    near(i);
    if (i % 1000000 == 0) far();
  }
}
)");
  scratch.output_of("cc -O1 -g spin.c -o spin && jitprof record -F 4000 -e cpu-clock:u ./spin");
  const std::string text = squeezed(scratch, "jitprof annotate main --percent-limit 0");
  INFO(text);
  for (const char* part : {"main in spin", "% 6 near(i);", "; near:3 < main:6 | static inline", "idiv", "call far"}) {
    CHECK(contains(text, part));
  }
}

}  // namespace
}  // namespace jitprof::test
