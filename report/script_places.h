#pragma once

// What `script` prints for one address. It is laid out as by perf 6.12.

#include "profile/load.h"
#include "report/script_fields.h"

namespace jitprof::report {

/// Appends to `out` the text of addresses in one sample's process, at its time.
class PlaceWriter {
 public:
  PlaceWriter(const profile::RecordedSample& recorded, Fields fields, std::string& out)
      : sample_(recorded.sample), resolver_(recorded.resolver), fields_(fields), out_(out) {}

  /// A line for each frame at an address of a stack.
  void stack_lines(symbols::CodeAddress address, bool shows_inlined);
  /// The address of a sample that is shown with no stack.
  void lone_address(symbols::CodeAddress address);
  /// The function and library at the address of a page fault.
  void fault_target();
  void instruction(symbols::CodeAddress address, std::string_view arch);
  void branches();

 private:
  bool has(Fields fields) const { return (fields_ & fields) != 0; }
  std::span<const symbols::FrameId> frames_at(symbols::CodeAddress address);
  const symbols::Frame& function_at(symbols::CodeAddress address);
  symbols::CodeAddress guess_space(uint64_t address);
  const symbols::Mapping* file_at(symbols::CodeAddress address);

  void symbol(const symbols::Frame& frame, symbols::CodeAddress address, bool with_offset);
  void library(const symbols::Frame& frame);
  void source_line(const symbols::Frame& frame, symbols::CodeAddress address);
  void branch_end(uint64_t value);

  const perfdata::Sample& sample_;
  symbols::Resolver& resolver_;
  Fields fields_;
  std::string& out_;
};

}  // namespace jitprof::report
