#pragma once

#include <string>
#include <vector>

namespace jitprof::inject {

struct Request {
  std::string input;
  std::string output;
  /// Also write images of code that no sample touches.
  bool all_code = false;
};

struct Outcome {
  size_t images = 0;
  /// Sentences about what is cut or damaged in the input.
  std::vector<std::string> notes;
};

/// Writes a copy of the input in which JIT code is mapped from ELF images, and the folder that holds them.
/// Throws Error, and has then changed nothing.
Outcome inject(const Request& request);

}  // namespace jitprof::inject
