#pragma once

#include <atomic>

#include "agent/mutex.h"
#include "agent/recorder_link.h"
#include "agent/size_cap.h"
#include "jitdump/code_writer.h"

namespace jitprof::agent {

/// Takes records from the JVM's threads and writes them on a thread of its own, so that no disk can stall the JVM.
class CodeOutput {
 public:
  explicit CodeOutput(RecorderLink& link);

  /// With no files, it waits for adopt(). Returns 0 or the errno value.
  int start(DumpFiles files, SizeCap cap);
  /// Takes the files that the recorder has made.
  void adopt(DumpFiles files);

  /// Calls `add(CodeWriter&)`, which must not call into the JVM.
  template <typename Add>
  void append(Add add) {
    const Locked locked(mutex_);
    if (stopped()) return;
    const size_t before = pending();
    add(writer_);
    after_append(before);
  }

  size_t method_allowance() const { return cap_.method_allowance(); }

  /// Gives up for good. Later code would be misnamed from an account with holes, so readers are told the time.
  void stop(const char* cause);
  bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

  /// Writes what is left, waiting up to a second for the disk.
  void finish();

 private:
  size_t pending() { return writer_.dump().size() + writer_.side().size(); }
  void after_append(size_t pending_before);
  void wake();
  void run();
  void sleep_for(int timeout_ms);
  bool is_idle();
  void wait_for_work();
  size_t pending_now();
  void flush();
  void renew_if_due();
  bool keep_up();
  void close_files();

  RecorderLink& link_;
  Descriptor wakeup_;
  std::atomic<bool> stopped_ = false;
  std::atomic<const char*> stop_cause_ = nullptr;
  /// When the first record came after all earlier ones had been written.
  std::atomic<uint64_t> quiet_until_ = 0;
  std::atomic<bool> exiting_ = false;
  std::atomic<bool> finished_ = false;

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  const uint64_t dump_time_;
  jitdump::CodeWriter writer_;
  DumpFiles lent_files_;
  /// The next record must wake the writing thread.
  bool is_idle_ = false;

  // The writing thread's own.
  DumpFiles files_;
  SizeCap cap_;
  bool has_written_ = false;
  Encoder dump_batch_;
  Encoder side_batch_;
  uint64_t complete_until_;
};

}  // namespace jitprof::agent
