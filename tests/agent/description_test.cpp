// What the agent says about a JVM's code, and how soon.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "jitdump/dump_reader.h"
#include "jitdump/side_reader.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

using namespace jitdump;

constexpr const char* kWithAgent = "-Xbatch -agentpath:$AGENT=dir=d ";

/// The dump and side file in the folder "d".
struct Written {
  explicit Written(const Scratch& scratch)
      : dump_bytes(scratch.output_of("cat d/*.dump")),
        side_bytes(scratch.output_of("cat d/*.side")),
        dump(parse_dump(bytes_of(dump_bytes), "dump")),
        side(parse_side_file(bytes_of(side_bytes), "side")) {}

  bool has_load(std::string_view name) const {
    return std::ranges::any_of(dump.loads, [&](const LoadedCode& load) { return load.name == name; });
  }

  std::vector<DescribedCode> compilations_of(std::string_view method) const {
    std::vector<DescribedCode> found;
    for (const DescribedCode& code : side.code) {
      if (code.method != kNone && side.methods[code.method].name == method) found.push_back(code);
    }
    REQUIRE_MESSAGE(!found.empty(), method);
    return found;
  }

  /// As in "Hot.batch:14 Hot.mix:7".
  std::set<std::string> chains_of(const DescribedCode& code) const {
    const ScopeTable table = side.scopes_of(code).value();
    std::set<std::string> chains;
    for (const ScopeRange& range : table.ranges) {
      std::string chain;
      for (uint32_t at = range.scope; at != kNone; at = table.scopes[at].caller) {
        const Scope& scope = table.scopes[at];
        chain = fmt::format("{}:{}{}{}", side.methods[scope.method].name, scope.line, chain.empty() ? "" : " ", chain);
      }
      chains.insert(chain);
    }
    return chains;
  }

  std::string dump_bytes;
  std::string side_bytes;
  Dump dump;
  SideFile side;
};

int line_with(const std::string& text, const std::string& java_file) {
  return std::stoi(
      Scratch().output_of(fmt::format("grep -nF {} {}", quote(text), quote(source_path("tests/java/" + java_file)))));
}

TEST_CASE("the files hold stubs, the interpreter, tiers and inline chains") {
  const std::string hot_chain = fmt::format("Hot.batch:{} Hot.mix:{}", line_with("= mix(value)", "Hot.java"),
                                            line_with("the hot line", "Hot.java"));
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    scratch.output_of(jdk.java() + kWithAgent + "Hot 6000");
    const Written written(scratch);
    CHECK(written.dump.closed);
    CHECK(written.dump.ending == Ending::kWhole);
    CHECK(written.side.header.stopped_at == 0);
    CHECK(written.side.code.size() == written.dump.loads.size());
    CHECK(written.has_load("Interpreter"));
    CHECK(written.has_load("call_stub"));
    CHECK(std::ranges::none_of(written.dump.loads, [](const LoadedCode& load) { return load.code.empty(); }));

    const std::vector<DescribedCode> batch = written.compilations_of("Hot.batch");
    CHECK(batch.front().tier == 3);
    CHECK(batch.back().tier == 4);
    CHECK(batch.front().compile_id < batch.back().compile_id);
    CHECK(std::ranges::any_of(batch, [](const DescribedCode& code) { return code.flags == 0; }));
    CHECK(written.chains_of(batch.back()).contains(hot_chain));
    CHECK(written.side.methods[batch.back().method].signature == "(J)J");
    CHECK(written.side.methods[batch.back().method].source == "Hot.java");
  }
}

TEST_CASE("a loop that is compiled while it runs is marked") {
  const Scratch scratch;
  scratch.output_of(jdks().front().java() + kWithAgent + "-XX:Tier3BackEdgeThreshold=2000 Hot 6000");
  CHECK(Written(scratch).compilations_of("Hot.run").front().flags == kOnStackReplacement);
}

TEST_CASE("the code of dropped classes is unloaded") {
  const Scratch scratch;
  scratch.output_of(newest_jdk().java() + kWithAgent + "-XX:TieredStopAtLevel=1 Churn 200");
  const Written written(scratch);
  const LoadedCode& first = written.dump.loads[written.compilations_of("Gen00001.applyAsLong").front().index];
  CHECK(std::ranges::any_of(written.side.unloads, [&](const Unload& unload) {
    return unload.address == first.address && unload.time > first.time;
  }));
}

TEST_CASE("a redefined method gets its new lines") {
  const Scratch jar;
  jar.write("manifest", "Premain-Class: Redefiner\nCan-Redefine-Classes: true\n");
  jar.output_of(jdks().front().tool("jar") + " cfm redefiner.jar manifest");
  const std::set second_body = {fmt::format("Redefiner$Early.work:{}", line_with("the second body", "Redefiner.java"))};
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    scratch.output_of(jdk.java() + kWithAgent + "-javaagent:" + quote(jar.path("redefiner.jar")) + " Redefiner");
    const Written written(scratch);
    const std::vector<DescribedCode> work = written.compilations_of("Redefiner$Early.work");
    CHECK(work.size() >= 2);
    CHECK(written.chains_of(work.back()) == second_body);
  }
}

TEST_CASE("stock perf finds the hot line") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const std::string& perf = perfs().front();
  const std::string hot_line = fmt::format("Hot.java:{}\n", line_with("the hot line", "Hot.java"));
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    scratch.output_of(
        fmt::format("{0}{1}{2}{3} Hot && {0} inject -j -i perf.data -o j", perf, kPerfRecord, jdk.java(), kWithAgent));
    const std::string hottest = scratch.output_of(perf + " script -i j -S Hot.batch,Hot.mix,Hot.run -F ip,sym,srcline" +
                                                  " | grep -F Hot.java | sort | uniq -c | sort -rn | head -1");
    CHECK_MESSAGE(hottest.ends_with(hot_line), hottest);
  }
}

TEST_CASE("stock perf can use the dump while the JVM runs, and it outlasts SIGKILL") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const std::string& perf = perfs().front();
  const Scratch scratch;
  scratch.output_of(jdks().front().java() + kWithAgent + "-XX:-UsePerfData Stages & jvm=$!\n" + await("[ -e ready ]") +
                    perf + kPerfRecord + "-p $jvm -- sleep 0.3 && " + perf + " inject -j -i perf.data -o live\n" +
                    "status=$?; kill -KILL $jvm; wait; exit $status");
  const Stacks live = perf_leaves(scratch, perf, "live");
  CHECK(samples_in(live, "Hot.") > samples_in(live) / 2);

  const Written written(scratch);
  CHECK_FALSE(written.dump.closed);
  CHECK(written.compilations_of("Hot.batch").back().tier == 4);
}

TEST_CASE("non-ASCII and very long names work, in a class without debug information") {
  const std::string long_name(20'000, 'n');
  const Scratch scratch;
  scratch.write("a folder/Odd.java", fmt::format(R"(package größe;
    class Odd {{
      static long 計算𝒜(long x) {{ for (int i = 0; i < 1000; i++) x = x * x + i; return x; }}
      static long {0}(long x) {{ for (int i = 0; i < 1000; i++) x = x * x - i; return x; }}
      public static void main(String[] args) {{
        long x = 1;
        for (int i = 0; i < 40000; i++) x = {0}(計算𝒜(x));
        System.out.println(x);
      }}
    }})",
                                                 long_name));
  const Jdk& jdk = jdks().front();
  scratch.output_of("export LC_ALL=C.UTF-8; " + jdk.tool("javac") +
                    " -J-XX:TieredStopAtLevel=1 -g:none -d 'a folder' 'a folder/Odd.java' && jitprof record -- " +
                    jdk.tool("java") + " -Xbatch -XX:-Inline -cp 'a folder' größe.Odd && jitprof inject -j -o j");
  std::vector<Stacks> readings = {exported_stacks(scratch), exported_stacks(scratch, "j")};
  for (const std::string& perf : perfs()) readings.push_back(perf_leaves(scratch, perf, "j"));
  for (const Stacks& stacks : readings) {
    CHECK(samples_in(stacks, "größe.Odd.計算𝒜") > 0);
    CHECK(samples_in(stacks, "größe.Odd.nnnnnnnn") > 0);
  }
  CHECK(samples_in(readings.front(), "größe.Odd." + long_name) > 0);
}

}  // namespace
}  // namespace jitprof::test
