#include "tests/support/shell.h"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "base/file.h"

namespace jitprof::test {

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "jitprof-test-XXXXXX") {
  REQUIRE(mkdtemp(folder_.data()) != nullptr);
  std::filesystem::create_directory(path("home"));
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view name) const {
  return name == "." ? folder_ : fmt::format("{}/{}", folder_, name);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  OutputFile file(path(name));
  file.write(content);
  file.commit();
  return path(name);
}

std::string Scratch::read(std::string_view name) const {
  const std::optional<std::string> content = read_file(path(name));
  REQUIRE_MESSAGE(content, "cannot read ", path(name));
  return *content;
}

Result Scratch::run(const std::string& command) const {
  const int status = std::system(fmt::format("cd {0} && HOME={0}/home PATH={1}:\"$PATH\" AGENT={1}/libprofjvmti.so "
                                             "timeout -k 5 200 bash -c {2} </dev/null >.stdout 2>.stderr; exit $?",
                                             quote(folder_), quote(BUILD_ROOT), quote(command))
                                     .c_str());
  return {.status = WEXITSTATUS(status), .out = read(".stdout"), .err = read(".stderr")};
}

std::string Scratch::output_of(const std::string& command) const {
  Result result = run(command);
  REQUIRE_MESSAGE(result.status == 0, command, "\n", result.out.substr(0, 2000), result.err);
  return std::move(result.out);
}

std::string quote(std::string_view word) {
  std::string quoted = "'";
  for (const char character : word) quoted += character == '\'' ? "'\\''" : std::string(1, character);
  return quoted + "'";
}

bool has_program(const std::string& name) {
  return std::system(fmt::format("command -v {} >/dev/null", quote(name)).c_str()) == 0;
}

std::string source_path(std::string_view relative) { return fmt::format("{}/{}", SOURCE_ROOT, relative); }

std::string build_path(std::string_view relative) { return fmt::format("{}/{}", BUILD_ROOT, relative); }

std::string setting(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace jitprof::test
