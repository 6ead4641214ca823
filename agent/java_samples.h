#pragma once

#include <jvmti.h>
#include <pthread.h>

#include "agent/recorder_link.h"

namespace jitprof::agent {

/// True once in `odds` times. The low bits of a reading of the clock are chance enough, and threads share no state.
constexpr bool wins_draw(uint64_t time, double odds) {
  for (const uint64_t factor : {0xBF58'476D'1CE4'E5B9, 0x94D0'49BB'1331'11EB}) time = (time ^ time >> 30) * factor;
  return static_cast<double>(time >> 11) * odds < 0x1p53;
}

/// Sends samples that one of the JVM's threads takes of itself, outside any signal handler.
class JavaSamples {
 public:
  explicit JavaSamples(RecorderLink& link);

  /// While the recorder is behind, only some samples are sent, and their amounts make up for the others.
  /// Returns whether to send this one, whose chance is the higher the more it weighs beside a usual sample.
  bool admit(channel::Message& message, double relative_weight);
  /// With the caller's stack, and a class's signature as the text.
  __attribute__((noinline)) void send(channel::Message message, std::string_view signature);

 private:
  struct OwnThread;
  const OwnThread* own_thread() const;

  RecorderLink& link_;
  pthread_key_t key_{};
  bool has_key_;
};

}  // namespace jitprof::agent
