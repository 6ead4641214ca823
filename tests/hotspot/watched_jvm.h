#pragma once

#include "base/descriptor.h"
#include "hotspot/jvm.h"
#include "recorder/process/process_memory.h"
#include "tests/support/jdks.h"
#include "tests/support/shell.h"

namespace jitprof::test {

/// A JVM that runs tests/java/Watched.java, and is read from outside. It is killed with this object.
class WatchedJvm {
 public:
  /// It runs in `scratch`, and $AGENT in `options` is the agent's path.
  WatchedJvm(const Jdk& jdk, const std::string& options);
  WatchedJvm(const WatchedJvm&) = delete;
  WatchedJvm& operator=(const WatchedJvm&) = delete;
  ~WatchedJvm();

  void start(const std::string& command);
  /// Whether the command has ended. Does not wait.
  bool is_done();
  void run(const std::string& command);

  Scratch scratch;
  std::optional<recorder::ProcessMemory> memory;
  std::optional<hotspot::Jvm> jvm;
  /// 0 if libjvm is stripped.
  uint64_t stub_list = 0;

 private:
  void await_answer();
  void open_jvm();

  int pid_ = 0;
  Descriptor socket_;
};

}  // namespace jitprof::test
