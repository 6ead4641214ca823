#include "gate/work_reader.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cmath>
#include <map>
#include <utility>

#include "base/error.h"

namespace jitprof::gate {
namespace {

/// A command may print without ever ending a line.
constexpr size_t kLongestLine = 64 << 10;

std::unique_ptr<RE2> compile(const std::string& pattern, const char* option, int groups) {
  if (pattern.empty()) return nullptr;
  auto compiled = std::make_unique<RE2>(pattern, RE2::Quiet);
  if (!compiled->ok()) {
    throw Error(fmt::format("{} is not a regular expression: {}", option, compiled->error()), "Use RE2's syntax.");
  }
  if (compiled->NumberOfCapturingGroups() < groups) {
    throw Error(fmt::format("{} has no group", option), "Put the number in parentheses, as in: '([0-9]+) orders'");
  }
  return compiled;
}

Window window_between(Moment start, Moment end, double work, const std::string& benchmark = "") {
  return {benchmark, start.time_ns, end.time_ns, std::max(end.cpu_ns, start.cpu_ns) - start.cpu_ns, work};
}

}  // namespace

// "1,234" is a thousand to some and one to others, so a comma is taken only where it can mean one thing.
double parse_work(std::string_view text, std::string_view source) {
  static const RE2 number(R"(\x{FEFF}?\s*(\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|\d{1,3}(?:,\d{3})+(?:\.\d+)?)\s*)");
  std::string digits;
  const double work =
      RE2::FullMatch(text, number, &digits) ? (std::erase(digits, ','), std::strtod(digits.c_str(), nullptr)) : -1;
  if (work < 0 || !std::isfinite(work)) {
    throw Error(fmt::format("{} gives '{}' as the work done, which is not a count", source, text.substr(0, 60)),
                "Have the command write one number, such as 12000 or 1.5e6.");
  }
  return work;
}

struct WorkReader::Patterns {
  std::unique_ptr<RE2> work;
  std::unique_ptr<RE2> warm;
};

WorkReader::WorkReader(const WorkPatterns& patterns, bool is_load, std::function<Moment()> now)
    : patterns_(new Patterns{compile(patterns.work, "--work-pattern", 1), compile(patterns.warm, "--warm-pattern", 0)}),
      is_load_(is_load),
      now_(std::move(now)) {}

WorkReader::~WorkReader() = default;

void WorkReader::feed(std::string_view output) {
  for (size_t end = 0; (end = output.find_first_of("\r\n")) != std::string_view::npos; output.remove_prefix(end + 1)) {
    read_line(unfinished_line_.append(output.substr(0, end)));
    unfinished_line_.clear();
  }
  if (unfinished_line_.size() < kLongestLine) unfinished_line_.append(output);
}

void WorkReader::read_line(std::string_view line) {
  if (patterns_->warm && !warm_ && RE2::PartialMatch(line, *patterns_->warm)) {
    warm_ = now_();
    work_ = 0;
  } else if (std::string count; patterns_->work && RE2::PartialMatch(line, *patterns_->work, &count)) {
    work_ += parse_work(count, "--work-pattern");
  }
  if (is_load_) read_load_line(line);
  is_jmh_ |= !is_load_ && !patterns_->work && !patterns_->warm && line.starts_with("# JMH version");
  if (is_jmh_) read_jmh_line(line);
}

// A service that answers with errors is quick, and must not pass for that.
void WorkReader::read_load_line(std::string_view line) {
  static const RE2 served(R"(^\s*(?:(\d+) requests in |\[[23]\d\d\]\s+(\d+) responses|Complete requests:\s+(\d+)))");
  static const RE2 failed(R"(^\s*(Non-2xx.*|\[[45]\d\d\]\s+\d+ responses|Error distribution|)"
                          R"(Socket errors.*|\(Connect: (?:[1-9]|.*(?:Receive|Exceptions): [1-9]).*))");
  std::array<std::string, 3> counts;
  if (!patterns_->work && RE2::PartialMatch(line, served, &counts[0], &counts[1], &counts[2])) {
    work_ += parse_work(counts[0] + counts[1] + counts[2], "the load");
  }
  RE2::PartialMatch(line, failed, &failed_requests_);
}

// JMH ends each iteration's line with its score, and starts the next iteration at once.
void WorkReader::read_jmh_line(std::string_view line) {
  static const RE2 heading(R"(# (Benchmark|Parameters|Threads): (.*))");
  static const RE2 iteration(R"((# Warmup )?Iteration +\d+: (.*))");
  static const RE2 score(R"(^(\d+)[.,](\d+)(?: \S*\(\S+\) \S+)? (?:ops/(\w+)|(\w+)/op))");
  static const std::map<std::string, double> nanoseconds = {
      {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 6e10}};
  std::string key;
  std::string value;
  if (RE2::FullMatch(line, heading, &key, &value)) {
    if (key == "Threads") threads_ = std::max(std::atoi(value.c_str()), 1);
    if (key != "Threads") benchmark_ = key == "Benchmark" ? value : benchmark_ + " " + value;
  }
  if (line.ends_with("<failure>"))
    throw Error(fmt::format("the JMH benchmark {} failed", benchmark_), "See its output for the cause.");
  if (line.starts_with("# Fork:")) iteration_start_ = now_();
  if (!RE2::FullMatch(line, iteration, &key, &value)) return;
  const Moment end = now_();
  const Moment start = std::exchange(iteration_start_, end);
  if (!key.empty()) return;
  std::array<std::string, 4> parts;
  const bool has_score = RE2::PartialMatch(value, score, &parts[0], &parts[1], &parts[2], &parts[3]);
  const auto unit = nanoseconds.find(parts[2] + parts[3]);
  const double number = has_score ? std::stod(parts[0] + "." + parts[1]) : 0;
  // A score with fewer digits would round a regression away.
  constexpr double kSmallestScore = 0.1;
  if (unit == nanoseconds.end() || number < kSmallestScore) {
    throw Error(fmt::format("JMH's score '{}' for {} does not tell how many operations ran", value, benchmark_),
                "Choose a time unit that gives it three digits, with JMH's -tu.");
  }
  const double units = static_cast<double>(end.time_ns - start.time_ns) / unit->second;
  iterations_.push_back(
      window_between(start, end, parts[2].empty() ? threads_ * units / number : number * units, benchmark_));
}

std::vector<Window> WorkReader::finish(Moment start, Moment end) {
  feed("\n");
  if (!failed_requests_.empty()) {
    throw Error("the load had failed requests: " + failed_requests_, "Mend the service or the load's address.");
  }
  if (is_jmh_ && iterations_.empty()) throw Error("JMH ran no measurement iteration", "See its output for the cause.");
  if (is_jmh_) return iterations_;
  if (patterns_->warm && !warm_) throw Error("no line matched --warm-pattern", "Check the pattern against the output.");
  if (patterns_->work && work_ == 0) {
    throw Error("no line gave a count through --work-pattern", "Check the pattern against the output.");
  }
  return {window_between(warm_.value_or(start), end, work_)};
}

}  // namespace jitprof::gate
