// The verdict on made-up launches, whose true costs are known.

#include "gate/judge.h"

#include <doctest/doctest.h>

#include <map>
#include <random>

#include "base/text.h"
#include "gate/statistics.h"
#include "gate/verdict_files.h"
#include "gate/verdict_text.h"
#include "profile/merger.h"
#include "tests/support/shell.h"

namespace jitprof::gate {
namespace {

/// Expected samples by stack, root first. A name that starts with '+' is inlined.
using Costs = std::map<std::string, double>;

const Costs kProgram = {
    {"App.main", 40},
    {"App.main;App.handle", 160},
    {"App.main;App.handle;App.parse", 400},
    {"App.main;App.handle;App.parse;java.lang.String.split", 600},
    {"App.main;App.handle;App.price", 1400},
    {"App.main;App.handle;App.store", 150},
    {"App.main;App.handle;App.store;Table.put", 250},
    {"App.main;App.handle;App.walk;App.walk;App.walk", 400},
    {"App.main;App.render", 600},
};

Costs scaled(Costs costs, std::string_view method, double factor) {
  for (auto& [stack, cost] : costs) cost *= test::contains(stack, method) ? factor : 1;
  return costs;
}

Costs replaced(const Costs& costs, const std::string& old_text, const std::string& new_text) {
  Costs result;
  for (const auto& [stack, cost] : costs) {
    const size_t at = stack.find(old_text);
    result[at == std::string::npos ? stack : std::string(stack).replace(at, old_text.size(), new_text)] += cost;
  }
  return result;
}

struct Noise {
  double launch = 0.03;
  double host = 0;  ///< shared by the two launches of a pair
  uint32_t seed = 1;
  double method = 0.02;
};

Judgement judged(const Costs& base, const Costs& head, Noise noise = {}, Cost kind = Cost::kCpuTime) {
  const size_t runs = kind == Cost::kBytes ? 3 : 10;
  Evidence evidence{.is_paired = true};
  Benchmark& benchmark = evidence.benchmarks.emplace_back(Benchmark{.base_count = runs, .cost = kind});
  profile::Merger merger(benchmark.profile);
  std::mt19937 random(noise.seed);
  const auto factor = [&](double spread) { return std::exp(spread * std::normal_distribution()(random)); };
  std::vector<double> hosts(runs);
  for (double& host : hosts) host = factor(noise.host);
  for (uint32_t launch = 0; launch < 2 * runs; ++launch) {
    const double speed = hosts[launch % runs] * factor(noise.launch);
    Observation observed{.work = 1};
    for (const auto& [text, cost] : launch < runs ? base : head) {
      profile::StackId stack = profile::kNoStack;
      for (const std::string_view name : split(text, ";")) {
        const uint8_t marks = name.starts_with('+') ? symbols::kInlined : 0;
        const symbols::Frame frame{
            .name = name.substr(marks == 0 ? 0 : 1), .kind = symbols::FrameKind::kCompiled, .marks = marks};
        stack = merger.call(stack, benchmark.profile.frames.intern(frame));
      }
      const auto samples = std::poisson_distribution<uint64_t>(cost * speed * factor(noise.method))(random);
      benchmark.profile.tallies.push_back({launch, 0, stack, {samples, samples}});
      observed.cost = observed.samples += static_cast<double>(samples);
    }
    benchmark.launches.push_back(observed);
  }
  return judge(evidence, {});
}

std::string blamed(const Costs& head, const Costs& base = kProgram) {
  const Judgement judgement = judged(base, head);
  std::string names;
  for (const Finding& finding : judgement.regressions) names += (names.empty() ? "" : " ") + finding.method;
  return names.empty() ? std::string(name_of(judgement.verdict)) : names;
}

}  // namespace

TEST_CASE("bytes settle in three launches, and a method is not blamed for what another saves") {
  const Costs program = scaled(kProgram, "App", 10);
  int alarms = 0;
  int passes = 0;
  int catches = 0;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    const Noise noise{.launch = 0.002, .seed = seed, .method = 0.002};
    const Verdict same = judged(program, program, noise, Cost::kBytes).verdict;
    alarms += same == Verdict::kRegression ? 1 : 0;
    passes += same == Verdict::kPass ? 1 : 0;
    const Judgement more = judged(program, scaled(program, "App.store", 1.25), noise, Cost::kBytes);
    catches += !more.regressions.empty() && more.regressions.front().method == "App.store" ? 1 : 0;
  }
  CHECK(alarms <= 2);
  CHECK(passes >= 190);
  CHECK(catches >= 190);
  const Costs leaner = scaled(scaled(program, "App.price", 0.1), "App.parse", 0.1);
  CHECK(judged(program, leaner, {.launch = 0.002, .method = 0.002}, Cost::kBytes).verdict == Verdict::kPass);
}

TEST_CASE("the same code passes, also on a host whose speed drifts") {
  std::map<Verdict, int> verdicts;
  for (uint32_t seed = 0; seed < 200; ++seed)
    ++verdicts[judged(kProgram, kProgram, {.host = 0.3, .seed = seed}).verdict];
  CHECK(verdicts[Verdict::kRegression] == 0);
  CHECK(verdicts[Verdict::kPass] >= 190);
}

TEST_CASE("launches with so few samples that chance passes the minimum effect seldom raise an alarm") {
  const Costs sparse = scaled(kProgram, "App", 0.05);
  int alarms = 0;
  for (uint32_t seed = 0; seed < 1000; ++seed)
    alarms += judged(sparse, sparse, {.seed = seed}).regressions.empty() ? 0 : 1;
  CHECK(alarms <= 10);
}

TEST_CASE("the deepest method that explains a rise is blamed, and nothing else") {
  CHECK(blamed(scaled(kProgram, "App.price", 2)) == "App.price");
  CHECK(blamed(scaled(kProgram, "Table.put", 2)) == "Table.put");
  CHECK(blamed(scaled(kProgram, "App.store", 1.6)) == "App.store");
  CHECK(blamed(scaled(kProgram, "String.split", 2)) == "App.parse");
  CHECK(blamed(scaled(scaled(kProgram, "App.render", 1.4), "Table.put", 3)) == "Table.put App.render");
  Costs with_new = kProgram;
  with_new["App.main;App.handle;App.audit"] = 300;
  CHECK(blamed(with_new) == "App.audit");
}

TEST_CASE("a recursive method counts once, and its effect has the true size in its interval") {
  const Judgement judgement = judged(kProgram, scaled(kProgram, "App.walk", 1.25));
  REQUIRE(judgement.regressions.size() == 1);
  const Finding& finding = judgement.regressions.front();
  CHECK(finding.method == "App.walk");
  CHECK(finding.base_share == doctest::Approx(0.1).epsilon(0.01));
  CHECK(finding.effect.lower < 0.025);
  CHECK(finding.effect.upper > 0.025);
}

TEST_CASE("a change that slows everything is the total's") { CHECK(blamed(scaled(kProgram, "", 1.2)) == "[total]"); }

TEST_CASE("a method that is most of the program is not its own yardstick") {
  const Costs dominated = scaled(kProgram, "App.price", 15);
  CHECK(blamed(scaled(dominated, "App.price", 1.4), dominated) == "App.price");
}

TEST_CASE("a share that rose because another method got faster is no regression") {
  CHECK(blamed(scaled(kProgram, "App.price", 0.3)) == "pass");
  const Costs dominated = scaled(kProgram, "App.price", 6);
  CHECK(blamed(scaled(dominated, "App.price", 0.5), dominated) == "pass");
  CHECK(blamed(scaled(scaled(kProgram, "App.price", 0.3), "App.store", 1.6)) == "App.store");
}

TEST_CASE("cost that only moved is no regression") {
  CHECK(blamed(replaced(kProgram, "App.store", "App.save")) == "pass");
  CHECK(blamed(replaced(kProgram, "App.handle;App.store", "App.handle;App.finish;App.store")) == "pass");
  CHECK(blamed(replaced(kProgram, "App.main", "Main.start")) == "pass");
  CHECK(blamed(replaced(kProgram, "App.handle;App.store", "App.handle;App.parse;App.store")) == "pass");
  // Inlined, part of a method's time is put down to its caller or its neighbour.
  Costs inlined = replaced(scaled(kProgram, "App.price", 0.5), "App.price", "+App.price");
  inlined["App.main;App.handle;App.parse"] += 350;
  inlined["App.main;App.handle"] += 350;
  CHECK(blamed(kProgram, inlined) == "pass");
}

TEST_CASE("launches too noisy to rule a rise out are inconclusive, and say how many would do") {
  int explained = 0;
  std::vector<double> visible;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const Judgement judgement = judged(kProgram, kProgram, {.launch = 0.25, .seed = seed});
    visible.push_back(judgement.benchmarks.front().total.visible);
    const bool asks_for_more = judgement.benchmarks.front().total.launches_needed > 10 &&
                               test::contains(terminal_text(judgement), "would settle it: --runs");
    explained += judgement.verdict == Verdict::kInconclusive && asks_for_more ? 1 : 0;
  }
  CHECK(explained >= 20);
  CHECK(median(visible) > 0.2);
}

TEST_CASE("names stay text in every form of the verdict") {
  const std::string name = "A.`|<b>&\"@all\x1b[2J\xff\n";
  const Costs base = replaced(kProgram, "App.price", name);
  const Judgement judgement = judged(base, scaled(base, name, 2));
  CHECK_FALSE(test::contains(terminal_text(judgement), "\x1b"));
  CHECK(test::contains(markdown_text(judgement), "| `` A.`\\|<b>&\"@all\\x1b[2J\\xff\\x0a `` |"));

  const test::Scratch scratch;
  write_json_verdict(scratch.path("verdict.json"), judgement);
  write_junit_verdict(scratch.path("verdict.xml"), judgement);
  scratch.write("read.py", R"(
import json, xml.etree.ElementTree as xml
verdict, suite = json.load(open("verdict.json")), xml.parse("verdict.xml").getroot()
print(verdict["verdict"], ascii(verdict["regressions"][0]["method"]), suite.get("failures"), suite[0].get("name")[:13]))");
  CHECK(scratch.output_of("python3 read.py") == "regression 'A.`|<b>&\"@all\\x1b[2J\\ufffd\\n' 1 A.`|<b>&\"@all\n");
}

}  // namespace jitprof::gate
