#pragma once

// `perf record --call-graph dwarf` stores registers and stack bytes, and leaves the walk to the reader.

#include <map>
#include <memory>

#include "symbols/resolver.h"

namespace jitprof::unwind {

class CallFrameTable;
class Walker;

/// Walks such samples with the recorder's walker. Mapped files and JIT dumps stand in for the process's memory.
class OfflineUnwinder {
 public:
  OfflineUnwinder(const perfdata::Recording& recording, symbols::Resolver& resolver);
  ~OfflineUnwinder();

  /// If the sample has stack bytes in place of user frames, gives it a callchain that lasts until the next call.
  /// Returns whether it did. Throws Error as the resolver does.
  bool complete(perfdata::Sample& sample, const perf_event_attr& attr);

  /// What would make the stacks so far more complete; empty if nothing would.
  std::string advice() const;

 private:
  class Process;

  const CallFrameTable* table_of(const symbols::Mapping& mapping);
  /// Returns the name of the root, if the stack needs one.
  std::string_view walk(const perfdata::Sample& sample, const perf_event_attr& attr);

  const perfdata::Recording& recording_;
  symbols::Resolver& resolver_;
  std::unique_ptr<Walker> walker_;
  std::map<const symbols::FileIdentity*, std::unique_ptr<CallFrameTable>> tables_;
  std::map<uint32_t, std::unique_ptr<Process>> processes_;
  std::vector<uint64_t> chain_;
  /// The size of the copy that a stack did not fit in; 0 if all did.
  uint32_t outgrown_size_ = 0;
};

}  // namespace jitprof::unwind
