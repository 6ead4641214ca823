#include "gate/verdict_files.h"

#include "base/json_file.h"
#include "base/text.h"
#include "gate/verdict_text.h"

namespace jitprof::gate {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Finding& finding) {
  Json json = {{"method", finding.method},
               {"benchmark", finding.benchmark},
               {"result", result_of(finding)},
               {"base_share", finding.base_share},
               {"change", finding.base_share > 0 ? Json(finding.effect.estimate / finding.base_share) : Json()},
               {"change_of_total", finding.effect.estimate},
               {"interval_of_total", {finding.effect.lower, finding.effect.upper}},
               {"smallest_visible_of_total", finding.visible}};
  if (finding.kind == Finding::Kind::kOpen)
    json["launches_needed"] = finding.launches_needed != 0 ? Json(finding.launches_needed) : Json();
  return json;
}

Json json_of(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) list.push_back(json_of(finding));
  return list;
}

/// Of text that is printable().
std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    escaped += std::string_view("<>&\"").find(character) != std::string_view::npos
                   ? fmt::format("&#{};", int{character})
                   : std::string(1, character);
  }
  return escaped;
}

}  // namespace

void write_json_verdict(const std::string& path, const Judgement& judgement) {
  Json benchmarks = Json::array();
  for (const BenchmarkResult& result : judgement.benchmarks) {
    constexpr std::array kKeys = {"cpu_ns", "bytes", "waiting_ns", "elapsed_ns"};
    const char* key = kKeys.at(static_cast<size_t>(result.total.cost));
    benchmarks.push_back({{"name", result.total.benchmark},
                          {"unit", result.has_work_count ? "work" : "launch"},
                          {"base", {{"launches", result.base_launches}, {key, result.base_cost}}},
                          {"head", {{"launches", result.head_launches}, {key, result.head_cost}}},
                          {"methods_judged", result.methods_judged},
                          {"total", json_of(result.total)}});
  }
  const MinimumEffects& minimum = judgement.minimum;
  write_json(
      path, Json{{"version", 1},
                 {"verdict", name_of(judgement.verdict)},
                 {"regressions", json_of(judgement.regressions)},
                 {"others", json_of(judgement.others)},
                 {"benchmarks", benchmarks},
                 {"minimum",
                  {{"total", minimum.total}, {"method", minimum.method}, {"method_of_total", minimum.method_of_total}}},
                 {"objections", judgement.objections},
                 {"notes", judgement.notes}});
}

// One case for each regression, or else one for the verdict. An inconclusive verdict is an error, never a pass or a
// skip.
void write_junit_verdict(const std::string& path, const Judgement& judgement) {
  const auto test_case = [](std::string_view group, std::string_view name, const std::string& content) {
    return fmt::format("  <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                       xml_text(printable(group.empty() ? "jitprof.gate" : group)), xml_text(printable(name)), content);
  };
  const bool is_open = judgement.verdict == Verdict::kInconclusive;
  const std::string report = xml_text(terminal_text(judgement));
  std::string cases;
  for (const Finding& regression : judgement.regressions) {
    cases += test_case(regression.benchmark, regression.method,
                       fmt::format("<failure message=\"{}\">{}</failure>", xml_text(describe(regression)), report));
  }
  if (judgement.regressions.empty()) {
    cases = test_case("", "no regression",
                      fmt::format(fmt::runtime(is_open ? "<error message=\"inconclusive\">{}</error>"
                                                       : "<system-out>{}</system-out>"),
                                  report));
  }
  OutputFile file(path);
  file.write(fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"jitprof gate\" tests=\"{}\" failures=\"{}\" "
      "errors=\"{}\">\n{}</testsuite>\n",
      std::max<size_t>(judgement.regressions.size(), 1), judgement.regressions.size(), is_open ? 1 : 0, cases));
  file.commit();
}

}  // namespace jitprof::gate
