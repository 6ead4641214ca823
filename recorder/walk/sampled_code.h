#pragma once

#include "recorder/walk/own_dump.h"
#include "recorder/walk/pause_clock.h"
#include "unwind/code_map.h"

namespace jitprof::recorder {

/// Does an agent's work from outside: writes a dump of a JVM's code, but only of the code that samples touch.
///
/// The code is read some milliseconds after its sample, when other code may have taken its place. So it is described
/// only if nothing can have been freed in between, or if it was seen there before the sample too.
class SampledCode {
 public:
  /// `stub_list` gives what hotspot::read_stubs() takes.
  SampledCode(const hotspot::Jvm& jvm, ProcessMemory& memory, unwind::CodeMap& code, PauseClock& pauses,
              DefinitionContext& context, uint32_t pid, std::function<uint64_t()> stub_list)
      : jvm_(jvm),
        memory_(memory),
        code_(code),
        pauses_(pauses),
        context_(context),
        dump_(context, pid, "", 0),
        stub_list_(std::move(stub_list)) {}

  /// Redefinition frees Methods with no collection, so where it `may_redefine`, none is remembered past a batch.
  void begin_batch(bool may_redefine);

  /// For an address in the code cache that the context's sample has. False if its code cannot be known.
  bool describe(uint64_t address);

  void flush() { dump_.flush(); }
  /// For a new chunk, which gets descriptions of its own.
  void restart();

 private:
  struct Seen {
    uint64_t start = 0;
    uint32_t compile_id = 0;
    bool is_described = false;
    /// Later samples at its addresses are sure to be its own.
    uint64_t since = 0;
    uint64_t sampled_at = 0;
    /// It was there at this time or later.
    uint64_t checked_at = 0;
  };
  struct KnownMethod {
    uint32_t number;
    std::vector<hotspot::LineStart> lines;
  };

  Seen& note(const hotspot::Blob& blob);
  bool describe_method(const hotspot::Blob& blob, Bytes code);
  void describe_stubs(const hotspot::Blob& blob, Bytes code);
  const KnownMethod* method_at(uint64_t address);
  bool was_there(const Seen& seen);
  bool is_still_there(const hotspot::Blob& blob);

  const hotspot::Jvm& jvm_;
  ProcessMemory& memory_;
  unwind::CodeMap& code_;
  PauseClock& pauses_;
  DefinitionContext& context_;
  OwnDump dump_;
  std::function<uint64_t()> stub_list_;
  std::map<uint64_t, Seen> seen_;  ///< by the code's end
  boost::unordered_flat_map<uint64_t, KnownMethod> methods_;
  uint64_t methods_read_after_ = 0;
  uint64_t hasty_sweep_at_ = 0;
};

}  // namespace jitprof::recorder
