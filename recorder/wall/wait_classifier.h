#pragma once

#include "jitdump/thread_states.h"
#include "unwind/walker.h"

namespace jitprof::recorder {

/// Of a thread in that system call, with no Java frame to tell more.
jitdump::ThreadState state_in_system_call(int64_t number);

/// Tells why a Java thread sleeps, from its innermost frame of generated code.
class WaitClassifier {
 public:
  WaitClassifier(hotspot::Jvm& jvm, unwind::CodeMap& code) : jvm_(jvm), code_(code) {}

  /// For the latest walk, which appended to `chain`. Nullopt if the thread is neither parked nor blocked on a monitor.
  std::optional<jitdump::ThreadState> state_of(const unwind::Walker& walker, std::span<const uint64_t> chain);

 private:
  std::optional<jitdump::ThreadState> state_in_method(uint64_t method);
  std::optional<jitdump::ThreadState> state_in_blob(const hotspot::Blob& blob);

  hotspot::Jvm& jvm_;
  unwind::CodeMap& code_;
  /// Unsafe.park is loaded as the JVM starts, so no address changes its answer.
  boost::unordered_flat_map<uint64_t, bool> is_park_;
};

}  // namespace jitprof::recorder
