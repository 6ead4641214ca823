#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "recorder/walk/own_dump.h"

namespace jitprof::recorder {

/// Gives reserved addresses to one process's frames that have no machine code, and defines them in a dump of the
/// recorder's own. Each position has two bytes, so that it reads the same as a leaf and as a return address.
class FrameDefinitions {
 public:
  FrameDefinitions(DefinitionContext& context, uint32_t pid);

  /// The address of a frame such as "[incomplete: CAUSE]".
  uint64_t marker(std::string_view name);

  /// The address of the method's first bytecode. Equal methods get the same one.
  uint64_t method(const hotspot::MethodFacts& facts);
  static uint64_t at_bci(uint64_t method_address, uint64_t bci) { return method_address + 2 * bci; }

  void flush() { dump_.flush(); }
  /// For a new chunk, in which the addresses so far mean nothing.
  void restart();

 private:
  uint64_t define(jitdump::CodeDescription code, size_t positions);

  DefinitionContext& context_;
  OwnDump dump_;
  std::map<std::string, uint64_t, std::less<>> markers_;
  boost::unordered_flat_map<uint32_t, uint64_t> methods_;  ///< by number
};

}  // namespace jitprof::recorder
