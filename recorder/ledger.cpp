#include "recorder/ledger.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/text.h"
#include "jitdump/side_format.h"
#include "recorder/process/proc_files.h"

namespace jitprof::recorder {
namespace {

std::string timer_note(uint64_t samples, uint64_t sampled_ns, uint64_t cpu_ns) {
  const auto sampled = static_cast<double>(sampled_ns);
  return fmt::format(
      "perf_event_open is refused here, so the agent's CPU timers took the samples, at {:.0f} Hz. They see only JVMs, "
      "and have {:.0f}% of the CPU time. See: jitprof doctor",
      static_cast<double>(samples) * kNsPerSecond / std::max(sampled, 1.0),
      100 * sampled / std::max({static_cast<double>(cpu_ns), sampled, 1.0}));
}

// The kernel starts each thread with a whole period to go.
std::string coverage_note(uint64_t sampled_ns, uint64_t lost, uint64_t cpu_ns, const perf_event_attr& attr) {
  constexpr double kUsualCoverage = 0.8;
  constexpr uint64_t kEnoughSamples = 200;
  const uint64_t period = attr.freq ? kNsPerSecond / attr.sample_freq : attr.sample_period;
  const double coverage = static_cast<double>(sampled_ns + lost * period) / static_cast<double>(cpu_ns + 1);
  if (coverage > kUsualCoverage || cpu_ns / period < kEnoughSamples) return {};
  return fmt::format(
      "The samples have only {:.0f}% of the CPU time. A thread or process that uses less than {:.3g} ms gets "
      "none. Raise -F, or record with -a.",
      100 * coverage, static_cast<double>(period) / kNsPerMs);
}

}  // namespace

Ledger::Ledger(const RecordOptions& options, const Plan& plan, const std::vector<uint32_t>& targets,
               const Intake& intake, Command& command, std::vector<std::string>& notes)
    : options_(options),
      plan_(plan),
      intake_(intake),
      command_(command),
      notes_(notes),
      jvms_(options.scope.is_command() && options.agent != AgentUse::kNever) {
  if (options.scope.has_tasks()) {
    for (const uint32_t pid : targets) target_times_[pid] = {};
  }
  if (intake.kernel() != nullptr) std::ranges::move(intake.kernel()->notes(), std::back_inserter(notes));
}

void Ledger::start() { accounted_ = cpu_time(); }

void Ledger::on_sample(uint32_t event, const perfdata::Sample& sample, std::string_view label) {
  if (event != 0) return;
  ++first_event_samples_;
  first_event_weight_ += sample.period;
  if (label == jitdump::kSystemTimeFrame) sampled_system_ns_ += sample.period;
}

void Ledger::on_record(Bytes record) {
  if (options_.scope.is_command()) jvms_.on_record(record);
}

void Ledger::after_drain() {
  if (events_ended_at_ == 0 && intake_.kernel() != nullptr && intake_.kernel()->has_ended())
    events_ended_at_ = now_ns();
}

bool Ledger::have_targets_ended() {
  bool has_running = false;
  for (auto& [pid, time] : target_times_) {
    const std::optional<CpuTime> now = cpu_time_of(pid);
    time = now.value_or(time);
    has_running |= now || TaskStatus(pid).is_running();
  }
  return options_.scope.has_tasks() && (!has_running || events_ended_at_ != 0);
}

// Of whole processes, so it would mislead for single threads.
CpuTime Ledger::cpu_time() {
  if (options_.scope.is_command()) return command_.cpu_time() + jvms_.cpu_time_so_far();
  CpuTime sum;
  if (options_.scope.pids.empty()) return sum;
  have_targets_ended();
  for (const auto& [pid, time] : target_times_) sum = sum + time;
  return sum;
}

jitdump::Summary Ledger::summary() const {
  return {.event_id = intake_.events().front().ids.front(),
          .kernel_refused = intake_.kernel() != nullptr && intake_.kernel()->kernel_refused(),
          .has_unrecorded_work = has_unrecorded_work_,
          .notes = notes_};
}

jitdump::Summary Ledger::close_file(uint64_t lost_samples) {
  jitdump::Summary closed = summary();
  const CpuTime time = cpu_time();
  const CpuTime before = std::exchange(accounted_, time);
  closed.user_ns = time.user_ns - std::min(time.user_ns, before.user_ns);
  closed.system_ns = time.system_ns - std::min(time.system_ns, before.system_ns);
  closed.sampled_system_ns = std::exchange(sampled_system_ns_, 0);
  closed.command_status = command_.ended() ? command_.wait() : 0;
  if (plan_.timers == Timers::kAllTime && first_event_samples_ != 0) {
    closed.notes.push_back(timer_note(first_event_samples_, first_event_weight_, closed.user_ns + closed.system_ns));
    if (!std::exchange(has_told_rate_, true)) options_.tell(closed.notes.back());
  }
  const perf_event_attr& first = intake_.events().front().attr;
  if (plan_.timers != Timers::kAllTime && first.type == PERF_TYPE_SOFTWARE &&
      first.config <= PERF_COUNT_SW_TASK_CLOCK) {
    const uint64_t cpu_ns = (first.exclude_user ? 0 : closed.user_ns) + (first.exclude_kernel ? 0 : closed.system_ns);
    if (std::string note = coverage_note(first_event_weight_, lost_samples, cpu_ns, first); !note.empty())
      closed.notes.push_back(std::move(note));
  }
  first_event_samples_ = first_event_weight_ = 0;
  return closed;
}

void Ledger::add_last_notes(const AgentHub& agents) {
  if (options_.scope.has_tasks() && have_targets_ended())
    options_.tell("Recording ended with the process that it watched.");
  if (!options_.scope.is_command()) return;
  if (events_ended_at_ != 0 && now_ns() - events_ended_at_ > kNsPerSecond) {
    notes_.emplace_back(
        "The kernel stopped sampling when the command gained privileges, through sudo or a program with setuid or "
        "capabilities. Run jitprof record with those privileges, inside sudo.");
  }
  if (base_name(options_.command.front()) == "sleep") {
    options_.tell("Only sleep itself was recorded. Add -a for the whole machine, or -p for a running process.");
  }
  if (plan_.timers == Timers::kAllTime && !jvms_.has_seen_jvm()) {
    notes_.emplace_back(
        "perf_event_open is refused here, and no JVM ran with the agent, so nothing could be sampled. "
        "See: jitprof doctor");
  }
  has_unrecorded_work_ = jvms_.add_notes(agents, command_.ended(), notes_);
}

}  // namespace jitprof::recorder
