#include <fmt/core.h>

#include "tests/support/corpus.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

constexpr uint32_t kPid = FakeJvm::kPid;

/// Two samples in `hash`, which is inlined into `walk`, and one on another thread whose names are hostile.
struct Program : FakeJvm {
  Program() {
    compile(20, 0, method("main"), 3);
    compile(20, 1, method("walk"), 4, method("hash"));
    compile(20, 2, method("</script>\"\\;\n\x1b[2J\xff"));
    recording.sample(1'000'000'123, kPid, {in_second_half(1), in(0)});
    recording.sample(1'001'000'123, kPid, {in_second_half(1), in(0)});
    recording.comm(1'002'000'000, {.pid = kPid, .tid = 71, .name = "#a\nb\xc3"});
    const std::array<uint64_t, 2> stack = {in(2), in(9)};
    recording.sample({.ip = in(2),
                      .pid = kPid,
                      .tid = 71,
                      .time = 1'003'000'000,
                      .period = 5'000'000,
                      .callchain = perfdata::Words(stack)});
    write();
  }

  std::string operator()(const std::string& command) const { return scratch.output_of("set -o pipefail; " + command); }
};

constexpr std::string_view kHostile = R"(app.Main.</script>"\;\x0a\x1b[2J\xff)";

/// Empty if there is none of the version whose layout script has.
std::string recent_perf(const Scratch& scratch) {
  for (const std::string& perf : perfs()) {
    if (contains(scratch.output_of(perf + " --version"), "version 6.12")) return perf;
  }
  return "";
}

void check_same_as_perf(const Scratch& scratch, const std::string& perf, const std::string& options,
                        const std::string& filter = "cat") {
  CAPTURE(options);
  CHECK(scratch.output_of(fmt::format("{0} script {1} | {2} >perf; jitprof script {1} | {2} >ours; "
                                      "[ -s perf ] && {{ diff perf ours | head; }}",
                                      perf, options, filter)) == "");
}

TEST_CASE("script prints stacks with their inlined frames, and names stay text") {
  const Program run;
  CHECK(run("jitprof script --time 1.001,") ==
        "java      70     1.001000:    1000000 cpu-clock: \n"
        "\t        70000188 app.Main.hash+0x88 (inlined)\n"
        "\t        70000188 app.Main.walk+0x88 (/tmp/perf-70.map)\n"
        "\t        70000008 app.Main.main+0x8 (/tmp/perf-70.map)\n\n"
        "\\x23a\\x0ab\\xc3      71     1.003000:    5000000 cpu-clock: \n"
        "\t        70000208 " +
            std::string(kHostile) +
            "+0x8 (/tmp/perf-70.map)\n"
            "\t        70000908 [unknown] (/tmp/perf-70.map)\n\n");
  CHECK(contains(run.scratch.run("jitprof script --pid 1").err, "No sample matches"));
}

TEST_CASE("script's fields and filters") {
  const Program run;
  const auto first = [&](const std::string& options) { return run("jitprof script --time ,+0 " + options); };
  CHECK(first("-F pid,tid,time --ns") == "     70/70          1.000000123: \n");
  CHECK(first("-G -F -period,-event -F sw:-time,-dso") ==
        "            java      70          70000188 app.Main.walk+0x88\n");
  CHECK(first("-G -F ip,srcline,insn,insnlen") == "         70000188\n  Main.java:20 ilen: 2 insn: 00 00\n");
  CHECK(
      first("-F ip,sym,srcline") ==
      "\n\t        70000188 app.Main.hash\n  Main.java:20 (inlined)\n\t        70000188 app.Main.walk\n  Main.java:11\n"
      "\t        70000008 app.Main.main\n  Main.java:10\n\n");
  CHECK(first("-F ip,sym,trace --no-inline") ==
        "\n\t        70000188 app.Main.walk\n\t        70000008 app.Main.main\n\n");
  CHECK(first("-F tid -F hw:comm") == "     70 \n");
  CHECK(first("-F sw:") == "");
  CHECK(run("jitprof script -F tid --method hash") == "     70 \n     70 \n");
  CHECK(run("jitprof script -F tid --comms '#*'") == "     71 \n");

  for (const auto& [fields, message] : {std::pair("comm,+pid", "mixes"),
                                        {"-pid,comm", "mixes"},
                                        {"''", "no field"},
                                        {"colour", "no field 'colour'"},
                                        {"io:comm", "no type"},
                                        {"+cpu", "have no field 'cpu'"},
                                        {"ip,symoff", "needs the field sym"},
                                        {"srcline", "needs the field ip"}}) {
    const Result result = run.scratch.run(fmt::format("jitprof script -F {}", fields));
    CHECK_MESSAGE((result.status == 1 && result.out.empty() && contains(result.err, message)), result.err);
  }
}

TEST_CASE("script follows an address from one piece of code to the next") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method("first"));
  jvm.compile(40, 0, jvm.method("second"));
  for (const uint64_t time : {30, 50}) jvm.recording.sample(time, kPid, {FakeJvm::in(0)});
  jvm.write();
  CHECK(jvm.scratch.output_of("jitprof script -G -F ip,sym") ==
        "         70000008 app.Main.first\n         70000008 app.Main.second\n");
}

TEST_CASE("script matches perf on the corpus") {
  const Scratch scratch;
  const std::string perf = recent_perf(scratch);
  SKIP_UNLESS(!perf.empty(), "needs perf 6.12");
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  for (const char* options : {"i686-3.4 -F -sym,-symoff,-dso", "group_desc-4.14 --ns -F +pid,-sym,-symoff",
                              "branch-4.14 -F brstack,dso", "branch-4.14 -F brstackoff",
                              "branch_stack_hw_index -F brstacksym", "raw_callgraph_branch-3.4 -G -F ip,brstack"}) {
    check_same_as_perf(scratch, perf, "-f -i " + quote(corpus_path("quipper/perf.data.")) + options);
  }
}

TEST_CASE("script matches perf on an injected JVM recording") {
  const Scratch scratch;
  const std::string perf = recent_perf(scratch);
  SKIP_UNLESS(!perf.empty(), "needs perf 6.12");
  scratch.output_of("jitprof record -F 500 -o raw -- " + newest_jdk().java() +
                    "Spin 300; jitprof inject -j -i raw -o perf.data");
  // C++ and versioned symbols are spelled differently.
  check_same_as_perf(scratch, perf, "--no-inline -F -dso", "sed -E '/^\\t/ { / Spin\\./! s/(\\w) .*/\\1/ }'");
  CHECK(contains(scratch.read("ours"), " Spin.work+0x"));
  check_same_as_perf(scratch, perf, "-G -F comm,ip,sym,symoff,insn,insnlen", "grep ' 7[0-9a-f]* Spin\\.'");
}

TEST_CASE("a slow reader sees progress only on a terminal, and one that leaves ends script quietly") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method("main"));
  for (uint64_t time = 30; time < 20'000; ++time) jvm.recording.sample(time, kPid, {FakeJvm::in(0)});
  jvm.write();
  const Result closed = jvm.scratch.run("trap '' PIPE; jitprof script -F tid,ip,sym | head -1");
  CHECK(closed.out == "     70 \n");
  CHECK(closed.err == "");

  // Output to a socket is held back until progress has appeared. Output to a pipe is held back for a second.
  jvm.scratch.write("terminal.py", R"(import os, pty, select, socket, sys
to_pipe = sys.argv[1] == "pipe"
reader, writer = os.pipe() if to_pipe else [end.detach() for end in socket.socketpair()]
pid, terminal = pty.fork()
if pid == 0:
    os.dup2(writer, 1)
    os.execvp("jitprof", ["jitprof", "script"])
os.close(writer)
select.select([terminal], [], [], 1 if to_pipe else 60)
while os.read(reader, 1 << 16): pass
try:
    while True: os.write(1, os.read(terminal, 999))
except OSError: pass
)");
  const std::string shown = jvm.scratch.output_of("python3 terminal.py socket");
  CHECK(shown.starts_with("Reading the recording "));
  CHECK(shown.ends_with("%\r" + std::string(shown.find('\r'), ' ') + "\r"));
  CHECK(jvm.scratch.output_of("python3 terminal.py pipe") == "");
}

TEST_CASE("export takes its format from the output's name, and holds no name that a filter left out") {
  const Program run;
  CHECK(run("jitprof export -o a.txt --tid 70; cat a.txt") == "app.Main.main;app.Main.walk;app.Main.hash 2\n");
  CHECK(run("jitprof export -o a.json; jitprof export -o a.json.gz; zcat a.json.gz | cmp - a.json; head -c1 a.json") ==
        "{");
  CHECK(run("jitprof export -o a.pb.gz; jitprof export --format pprof | cmp - a.pb.gz; gzip -t a.pb.gz") == "");
  CHECK(contains(run.scratch.run("jitprof export -o a.html").err, "jitprof flame"));
  CHECK(contains(run.scratch.run("jitprof export --format pprof -o /dev/full").err, "cannot write /dev/full"));
  for (const std::string format : {"pprof", "firefox"}) {
    const std::string file = run("jitprof export --tid 71 --format " + format + " | zcat -f");
    CHECK((contains(file, "</script>") && !contains(file, "Main.walk")));
  }
}

TEST_CASE("pprof reads the export") {
  SKIP_UNLESS(has_program("go"), "needs go tool pprof");
  const Program run;
  const std::string raw = run("jitprof export -o a.pb.gz; go tool pprof -raw a.pb.gz | sed -E 's/ +/ /g'");
  CAPTURE(raw);
  CHECK(contains(raw, "samples/count cpu/nanoseconds\n 2 2000000: 1 2 \n thread:[java]\n pid:[70] tid:[70]\n"));
  CHECK(contains(raw, " 1 5000000: 3 4 \n thread:[#a\\x0ab\\xc3]\n pid:[70] tid:[71]\n"));
  CHECK(contains(raw, " 1: 0x0 M=1 app.Main.hash app/Main.java:20"));
  CHECK(contains(raw, "\n app.Main.walk app/Main.java:11"));
  CHECK(contains(raw, " 2: 0x0 M=1 app.Main.main app/Main.java:10"));
  CHECK(contains(raw, kHostile));
  CHECK(contains(raw, "[JIT] [FN][FL][LN][IN]"));
  CHECK(contains(run("go tool pprof -top -tagfocus tid=70 a.pb.gz"), "app.Main.hash (inline)"));
}

TEST_CASE("the Firefox Profiler reads the export") {
  const std::string reader = source_path("node_modules/.bin/profiler-cli");
  SKIP_UNLESS(std::filesystem::exists(reader), "needs npm ci");
  const Program run;
  // On a busy machine, load gives up waiting for its daemon before that has started.
  const std::string text = run("ask() { " + quote(reader) + R"sh( "$@" --session test; }
      jitprof export -o a.json.gz; trap 'ask stop' EXIT
      ask load a.json.gz || for try in {1..30}; do ask status && break; sleep 0.2; done
      ask thread samples-top-down --thread t-0 && ask thread samples --thread t-0 | sed -E 's/█//g; s/ +/ /g' &&
      ask profile info && ask thread samples --thread t-1)sh");
  CAPTURE(text);
  CHECK(contains(text, "Full: 5.333ms"));  // from the first sample to the last, and one mean period
  CHECK(contains(text, "java [tid 70]"));
  CHECK(contains(text, "#a\\x0ab\\xc3 [tid 71]"));
  CHECK(contains(text, " C2 2 100.0%\n inlined 2 100.0%"));
  CHECK(contains(text, "[JIT]!app.Main.hash - self: 2 "));
  CHECK(text.find("app.Main.main") < text.find("app.Main.walk"));
  CHECK(contains(text, kHostile));
}

}  // namespace
}  // namespace jitprof::test
