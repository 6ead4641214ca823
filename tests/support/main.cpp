// doctest's runner, plus skips that are decided at run time and a closing line that scripts/test adds up.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

std::string skip_reason;

class Tally : public doctest::IReporter {
 public:
  explicit Tally(const doctest::ContextOptions&) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    name_ = test.m_name;
    skip_reason.clear();
  }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    if (stats.failure_flags != 0) {
      ++failed_;
    } else if (!skip_reason.empty()) {
      ++skipped_;
      fmt::print("SKIPPED {}: {}\n", name_, skip_reason);
    } else {
      ++passed_;
    }
  }
  void test_run_end(const doctest::TestRunStats&) override {
    fmt::print("tally {} {} {}\n", passed_, failed_, skipped_);
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}

 private:
  std::string name_;
  int passed_ = 0;
  int failed_ = 0;
  int skipped_ = 0;
};

REGISTER_LISTENER("tally", 1, Tally);

}  // namespace

void mark_skipped(const std::string& reason) { skip_reason = reason; }

}  // namespace jitprof::test
