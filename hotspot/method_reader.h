#pragma once

#include "hotspot/jvm.h"

namespace jitprof::hotspot {

struct LineStart {
  uint32_t bci = 0;
  uint32_t line = 0;

  bool operator==(const LineStart&) const = default;
};

/// What a method is, wherever it lies. Text is in modified UTF-8.
struct MethodFacts {
  std::string class_name;
  std::string name;
  std::string signature;
  std::string source_file;
  uint32_t code_size = 0;
  std::vector<LineStart> lines;  ///< by bci

  bool operator==(const MethodFacts&) const = default;
};

struct LiveMethod {
  MethodFacts facts;
  /// Interpreted frames hold a pointer into these bytecodes and one to this cache, which tie a frame to the method.
  uint64_t bytecodes = 0;
  uint64_t pool_cache = 0;
};

/// Nullopt if `address` does not hold a Method.
std::optional<LiveMethod> read_method(const Jvm& jvm, uint64_t address);

}  // namespace jitprof::hotspot
