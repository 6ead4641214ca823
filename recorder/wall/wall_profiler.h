#pragma once

#include "recorder/plan.h"
#include "recorder/walk/stack_walker.h"
#include "recorder/wall/kernel_stacks.h"
#include "recorder/wall/sleep_account.h"

namespace jitprof::recorder {

/// Makes the samples of wall. As a source it yields looks at threads; as the stage after the walker it gets the
/// CPU samples, which stand for the time that they run.
///
/// A wait is one sample for many looks. It is written late, but dated at the last of them, when its code was sure to be
/// there. So is time in the run queue.
class WallProfiler final : public Stage, public Source {
 public:
  /// `walker` is not used until records come.
  WallProfiler(const WallPlan& plan, const std::vector<perfdata::Event>& events, const Scope& scope,
               StackWalker& walker, std::vector<std::string>& notes, Stage& next);

  /// When look() has work.
  uint64_t next_time() const { return watch_.next_time(); }
  /// Before each drain. Returns whether another should follow at once.
  bool look() { return watch_.look(looks_); }
  /// Whether the file's round may end now, since no sample is held that is older than the previous one's end.
  bool ends_round();

  /// To end a file: this, a drain, and then flush().
  void hurry() { watch_.hurry(); }
  void flush();
  /// After the walker's start_folder(), which makes the frames so far meaningless.
  void restart(bool has_file);

  std::optional<uint64_t> front_time() override;
  void deliver_front(Stage& stage) override;
  void on_sample(uint32_t event, const perfdata::Sample& sample) override;
  void on_record(Bytes record) override { next_.on_record(record); }
  /// Before the walker has the record, and forgets a process that has ended.
  void follow_threads(Bytes record);

 private:
  struct Thread {
    uint32_t pid = 0;
    uint32_t tid = 0;
    SleepAccount account;
    uint64_t seen_at = 0;
    /// The latest wait's frames, empty once it has had all its time; when it was last seen, and its state's marker.
    std::vector<uint64_t> wait;
    uint64_t waited_at = 0;
    uint64_t state = 0;
    /// The latest CPU sample's frames and time; empty if the thread has slept since.
    std::vector<uint64_t> run;
    uint64_t ran_at = 0;
    /// The marker of that state, defined before either of them.
    uint64_t runnable = 0;
    // Not yet written. The last two are time in the run queue.
    int64_t wait_ns = 0;
    uint64_t woken_ns = 0;
    uint64_t preempted_ns = 0;
    /// In this file, by the scheduler's totals and by CPU samples.
    uint64_t run_ns = 0;
    uint64_t sampled_ns = 0;
    uint64_t sampled_since_look_ns = 0;
  };

  void add_thread(uint32_t pid, uint32_t tid, uint64_t birth);
  void end_thread(uint32_t tid, uint64_t ended_at, uint64_t time);
  void on_look(const Look& look, Thread& thread);
  void add_runnable(Thread& thread, const SleepAccount::Shares& shares, bool was_asleep);
  void begin_wait(const Look& look, Thread& thread);
  void write_wait(Thread& thread);
  void write_remainder(Thread& thread, uint64_t time);
  void write(const Thread& thread, uint64_t time, jitdump::ThreadState state, perfdata::Words frames, uint64_t weight);
  void write(const Thread& thread, uint64_t time, uint64_t state, perfdata::Words frames, uint64_t weight);
  void add_note(const std::string& note);

  WallPlan plan_;
  uint32_t event_;
  uint64_t id_;
  const Scope& scope_;
  StackWalker& walker_;
  std::vector<std::string>& notes_;
  Stage& next_;
  KernelStacks kernel_stacks_;
  ThreadWatch watch_;
  std::deque<Look> looks_;
  boost::unordered_flat_map<uint32_t, Thread> threads_;
  std::vector<uint64_t> chain_;
  uint64_t round_ended_at_ = 0;
  bool has_file_ = true;
};

}  // namespace jitprof::recorder
