#include "recorder/session.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/clock.h"
#include "recorder/agents/agent_loading.h"
#include "recorder/intake.h"
#include "recorder/ledger.h"
#include "recorder/process/container_limits.h"
#include "recorder/process/proc_files.h"
#include "recorder/running_targets.h"
#include "recorder/wall/wall_profiler.h"

namespace jitprof::recorder {
namespace {

/// With the drain interval, a killed recorder loses less than a second.
constexpr uint64_t kCheckpointInterval = 500 * kNsPerMs;
constexpr uint64_t kSweepInterval = 20 * kNsPerSecond;
constexpr uint64_t kRacingInterval = 2 * kNsPerMs;
/// After a chunk could not be written.
constexpr uint64_t kRetryInterval = 2 * kNsPerSecond;

/// If memory runs out, the kernel should kill this process and not the service.
void volunteer_for_oom_killer() {
  write_fully(Descriptor(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)).get(), bytes_of("1000"));
}

/// What exists before the events are opened.
struct Setting {
  const RecordOptions& options;
  const Plan& plan;
  const ContainerLimits& limits;
  const std::vector<uint32_t>& targets;
  std::vector<std::string>& notes;
  Output& output;
  AgentHub& agents;
  Command& command;
};

/// Joins the pipeline's parts and turns it until the recording ends.
class Session final : Stage, Setting {
 public:
  explicit Session(const Setting& setting)
      : Setting(setting),
        intake_(plan, options.scope, command.pid(), agents, *this),
        wall_(plan.wall ? std::make_unique<WallProfiler>(*plan.wall, intake_.events(), options.scope, walker_, notes,
                                                         live_objects_)
                        : nullptr),
        walker_(intake_.events(), agents, options.chunks.has_value(), notes,
                wall_ ? *wall_ : static_cast<Stage&>(live_objects_)),
        ledger_(options, plan, targets, intake_, command, notes) {
    if (wall_) intake_.add_thread_watcher(*wall_);
  }

  /// Also after a failure, no JVM may go on writing for a recorder that has stopped.
  ~Session() override { agents.close(); }

  void run() {
    begin();
    const uint64_t end = options.duration_ns ? now_ns() + *options.duration_ns : UINT64_MAX;
    while (!command.ended() && !is_over_ && now_ns() < end) {
      const uint64_t until = wall_ ? std::min(end, wall_->next_time()) : end;
      intake_.wait(command.signals(),
                   std::min(until - std::min(until, now_ns()), walker_.is_racing() ? kRacingInterval : UINT64_MAX));
      guard_output([&] { turn(); });
    }
    intake_.stop();
    guard_output([&] { finish(); });
    if (is_over_ && !options.scope.is_command()) command.end_if_sleep();
  }

 private:
  void on_sample(uint32_t event, const perfdata::Sample& sample) override { on_labelled_sample(event, sample, {}); }

  void on_labelled_sample(uint32_t event, const perfdata::Sample& sample, std::string_view label) override {
    // An attached agent starts before its JVM has been described.
    if (sample.time < started_at_) return;
    if (!output.is_open()) return output.on_sample(event, sample);
    ledger_.on_sample(event, sample, label);
    walker_.on_labelled_sample(event, sample, label);
  }

  void on_record(Bytes record) override {
    ledger_.on_record(record);
    if (wall_) wall_->follow_threads(record);
    walker_.on_record(record);
  }

  void on_pause(uint32_t pid, uint64_t start, uint64_t duration) override { pauses_.add(pid, start, duration); }

  // Running processes are described before the events start, since that takes long, and once more for what they did
  // meanwhile.
  void begin() {
    perfdata::Features features;
    if (intake_.kernel() != nullptr) intake_.kernel()->add_features(features);
    output.begin(intake_.events(), std::move(features));
    walker_.start_folder(output.jit_folder());
    live_objects_.begin(intake_.events());
    agents.begin(output.jit_folder(), intake_.events(), live_objects_);
    if (options.chunks) command.take_user_signal();
    if (!targets.empty()) {
      attach_agents(targets, options, plan, agents);
      agents.serve();
      intake_.describe(targets);
      walker_.prepare();
      started_at_ = now_ns();
    }
    intake_.start();
    intake_.describe(options.scope.is_system_wide() ? running_processes() : targets);
    ledger_.start();
    command.start();
    output.claim();
  }

  void drain() {
    for (bool has_more = true; has_more;) {
      has_more = wall_ && wall_->look();
      const uint64_t until = now_ns();
      walker_.begin_batch();
      intake_.drain(until);
      has_more |= agents.release(until);
      walker_.flush();
      walker_.add_pauses(pauses_);
      // The end of a round promises readers that nothing much older will follow.
      if (!live_objects_.is_on() && (!wall_ || wall_->ends_round())) output.end_round();
    }
  }

  /// Brings each thread's elapsed time up to now.
  void flush_wall() {
    if (!wall_) return;
    wall_->hurry();
    drain();
    wall_->flush();
    walker_.flush();
  }

  void start_folder(const std::string& jit_folder) {
    walker_.start_folder(jit_folder);
    if (wall_) wall_->restart(!jit_folder.empty());
  }

  void turn() {
    drain();
    ledger_.after_drain();
    const bool is_asked_to_switch = options.chunks && command.take_user_signal();
    if (now_ns() < next_checkpoint_ && !is_asked_to_switch) return;
    next_checkpoint_ = now_ns() + kCheckpointInterval;
    is_over_ = ledger_.have_targets_ended() || is_short_of_memory();
    if (is_over_) return;
    if (now_ns() > next_sweep_) {
      next_sweep_ = now_ns() + kSweepInterval;
      walker_.sweep();
    }
    if (output.is_open()) output.checkpoint(ledger_.summary());
    if (options.chunks && (!output.is_open() || is_asked_to_switch || output.is_due())) switch_chunk();
  }

  bool is_short_of_memory() {
    if (limits.memory_headroom().value_or(UINT64_MAX) >= kLeastHeadroom) return false;
    notes.push_back(
        fmt::format("Recording stopped early, because its container had under {} MB of memory left. "
                    "Raise the limit, or record from the host or another container.",
                    kLeastHeadroom >> 20));
    return true;
  }

  void close_file() {
    jitdump::GcPauses pauses = std::exchange(pauses_, {});
    if (!output.is_open()) return;
    pauses.event_id = intake_.events().front().ids.front();
    jitdump::write_pauses(output.jit_folder(), pauses);
    output.finish(ledger_.close_file(output.counts().lost), limits.memory_headroom());
  }

  void switch_chunk() {
    flush_wall();
    close_file();
    output.open_next_chunk();
    start_folder(output.jit_folder());
    has_told_of_failure_ = false;
  }

  void finish() {
    flush_wall();
    drain();
    intake_.deliver_unreported_loss();
    live_objects_.finish(now_ns(), notes);
    agents.close();
    walker_.note_problems();
    ledger_.add_last_notes(agents);
    close_file();
  }

  /// A single recording ends where it cannot be written. Chunks go on as soon as they can.
  template <typename Work>
  void guard_output(Work work) try {
    work();
  } catch (const Error& error) {
    const uint64_t lost = output.abandon();
    if (!options.chunks) {
      if (!options.scope.is_command()) command.end_if_sleep();
      throw Error(fmt::format("{}; recording stopped there, and its last {} samples are lost", error.what(), lost),
                  error.remedy());
    }
    start_folder({});
    next_checkpoint_ = now_ns() + kRetryInterval;
    if (std::exchange(has_told_of_failure_, true)) return;
    options.tell(fmt::format("{}. {} Samples are counted as lost until a new chunk can be written.", error.what(),
                             error.remedy()));
  }

  Intake intake_;
  LiveObjects live_objects_{output};
  std::unique_ptr<WallProfiler> wall_;
  StackWalker walker_;
  Ledger ledger_;
  jitdump::GcPauses pauses_;
  uint64_t started_at_ = 0;
  uint64_t next_checkpoint_ = 0;
  uint64_t next_sweep_ = now_ns() + kSweepInterval;
  bool is_over_ = false;
  bool has_told_of_failure_ = false;
};

Variables variables_for(const RecordOptions& options, AgentHub& agents, std::vector<std::string>& notes) {
  if (options.command.empty() || options.scope.has_tasks() || options.agent == AgentUse::kNever) return {};
  Variables variables = agent_loading_variables(notes);
  variables.merge(agents.invite_command());
  return variables;
}

}  // namespace

Outcome record(const RecordOptions& options) {
  const std::vector<uint32_t> targets = running_targets(options.scope);
  const ContainerLimits limits;
  const auto cpus = static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  const Plan plan = make_plan(options, {.access = event_access(),
                                        .cpus = std::min(cpus, limits.cpu_quota().value_or(cpus)),
                                        .memory_headroom = limits.memory_headroom()});
  std::vector<std::string> notes;
  Output output(options, notes);
  AgentHub agents(plan.orders, notes);
  Command command(options.command, variables_for(options, agents, notes));
  volunteer_for_oom_killer();
  Session({options, plan, limits, targets, notes, output, agents, command}).run();
  return {.command_status = command.wait(), .totals = output.totals(), .notes = notes};
}

}  // namespace jitprof::recorder
