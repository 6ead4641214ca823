#pragma once

#include <ostream>
#include <string>
#include <string_view>

namespace jitprof::test {

struct Result {
  int status = 0;  ///< as the shell gives it: 128 + N after signal N
  std::string out;
  std::string err;
};

/// A temporary folder, removed with all it holds, in which commands run.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(std::string_view name = ".") const;
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;
  std::string read(std::string_view name) const;

  /// Runs a bash command in the folder. The built `jitprof` is on PATH, $AGENT is the agent's path,
  /// and $HOME is the empty subfolder "home".
  Result run(const std::string& command) const;
  /// The standard output of a command that must succeed.
  std::string output_of(const std::string& command) const;

 private:
  std::string folder_;
};

std::string quote(std::string_view word);
bool has_program(const std::string& name);
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);
/// The environment variable's value, or `fallback`.
std::string setting(const char* name, const std::string& fallback = "");

}  // namespace jitprof::test
