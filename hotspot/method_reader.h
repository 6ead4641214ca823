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

/// Recognizes the methods with which a carrier enters a virtual thread. They never move, so each is read only once.
class ContinuationMethods {
 public:
  bool is_run(const Jvm& jvm, uint64_t method) { return recognize(jvm, method, "run", run_); }
  bool is_enter_special(const Jvm& jvm, uint64_t method) { return recognize(jvm, method, "enterSpecial", enter_); }

 private:
  static bool recognize(const Jvm& jvm, uint64_t method, std::string_view name, uint64_t& known);

  uint64_t run_ = 0;
  uint64_t enter_ = 0;
};

}  // namespace jitprof::hotspot
