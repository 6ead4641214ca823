#pragma once

// Source lines and instructions with their samples, apart from how they are shown.

#include "report/compilations.h"
#include "report/source_finder.h"

namespace jitprof::report {

/// Weights, in the event's unit.
struct Cost {
  uint64_t self = 0;
  uint64_t callees = 0;  ///< in what the method calls, inlined or not

  uint64_t total() const { return self + callees; }
  Cost& operator+=(const Cost& other) {
    self += other.self;
    callees += other.callees;
    return *this;
  }
};

struct AnnotatedSource {
  std::string_view file;
  const SourceText* text = nullptr;  ///< null if it was not found
  std::map<uint32_t, Cost> lines;    ///< the sampled ones; 0 stands for code with no line
};

struct AnnotatedInstruction {
  uint64_t offset = 0;
  std::string text;                      ///< empty if the code cannot be disassembled
  std::optional<uint64_t> inner_target;  ///< the offset that it jumps to in the same code
  std::string outer_target;              ///< the name, or else the address, of other code that it leads to
  std::vector<symbols::FrameId> frames;  ///< the inline chain, innermost first; empty if it was not looked up
  std::string_view source;               ///< the innermost frame's line
  Cost cost;
  /// What was sampled under it, heaviest first. The JVM links calls after it reports code, so this is often the
  /// truer target.
  std::vector<std::pair<std::string_view, uint64_t>> callees;
};

/// One compilation or native function. All samples of one kind with no code, such as interpreted ones, share one.
struct Listing {
  symbols::FrameId frame = 0;  ///< what the code as a whole belongs to
  symbols::MachineCode machine;
  std::optional<Compilation> compilation;
  Cost cost;
  uint64_t hot_weight = 0;  ///< an instruction with this much is worth showing
  /// Empty if none is hot. Of code that cannot be disassembled, only the sampled ones.
  std::vector<AnnotatedInstruction> instructions;
};

struct Annotation {
  std::optional<symbols::FrameId> method;  ///< nullopt for the hottest regions
  uint32_t event = 0;
  Cost cost;  ///< of the method, or of all regions, shown or not
  std::vector<AnnotatedSource> sources;
  std::vector<Listing> listings;  ///< hottest first
  size_t unsampled_compilations = 0;
};

}  // namespace jitprof::report
