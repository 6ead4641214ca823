#pragma once

#include "recorder/walk/frame_definitions.h"
#include "recorder/walk/pause_clock.h"
#include "unwind/walker.h"

namespace jitprof::recorder {

/// Names one JVM's interpreted frames from its memory, some milliseconds after they were sampled.
///
/// Meanwhile a class may have been unloaded and its Method's memory reused, often for a look-alike. The VM's count of
/// unloaded classes says when that can have happened, and a name read across such a moment is used only with evidence.
class InterpretedMethods {
 public:
  InterpretedMethods(hotspot::Jvm& jvm, ProcessMemory& memory, PauseClock& pauses, FrameDefinitions& definitions)
      : jvm_(jvm), memory_(memory), pauses_(pauses), definitions_(definitions) {}

  /// For samples that were all taken before this call.
  void begin_batch();
  /// The earlier this is first called, the fewer samples fall under suspicion.
  void notice_unloading();
  /// When the definitions have restarted.
  void restart() { known_.clear(); }

  /// Redefinition also frees Methods, after a collection and uncounted, so from now on each one has them read again.
  void expect_redefinition() { expects_redefinition_ = true; }

  uint64_t address_of(const unwind::InterpretedFrame& frame, uint64_t sample_time);

 private:
  struct Known {
    uint64_t address = 0;
    uint64_t bytecodes = 0;
    uint64_t pool_cache = 0;
    uint32_t code_size = 0;
    uint32_t epoch = 0;

    bool fits(const unwind::InterpretedFrame& frame) const;
    uint64_t address_of(const unwind::InterpretedFrame& frame) const;
  };

  uint64_t read_anew(const unwind::InterpretedFrame& frame, uint64_t sample_time);

  hotspot::Jvm& jvm_;
  ProcessMemory& memory_;
  PauseClock& pauses_;
  FrameDefinitions& definitions_;
  boost::unordered_flat_map<uint64_t, Known> known_;

  /// Entries of this epoch were read for samples after the latest unloading.
  uint32_t epoch_ = 1;
  bool checked_in_batch_ = false;
  uint64_t counter_address_ = 0;
  bool counter_is_absent_ = false;
  bool expects_redefinition_ = false;
  uint64_t latest_collection_ = 0;
  uint64_t count_ = 0;
  uint64_t unloading_noticed_at_ = 0;
};

}  // namespace jitprof::recorder
