#include "recorder/intake.h"

#include "base/clock.h"
#include "recorder/vm_thread_names.h"

namespace jitprof::recorder {
namespace {

/// A JVM that is killed takes along the names of the samples that were not yet walked.
constexpr uint64_t kDrainInterval = 90 * kNsPerMs;
constexpr uint64_t kSweepInterval = 2 * kNsPerSecond;

std::optional<KernelEvents> open_events(const Plan& plan, const Scope& scope, pid_t command) {
  if (plan.kernel_events.empty()) return std::nullopt;
  return std::make_optional<KernelEvents>(plan.kernel_events, plan.sampling, scope, command);
}

}  // namespace

// The time is an id that no other recording is likely to have.
Intake::Intake(const Plan& plan, const Scope& scope, pid_t command, AgentHub& agents, Stage& next)
    : agents_(agents),
      next_(next),
      kernel_(open_events(plan, scope, command)),
      events_(recorded_events(plan, kernel_ ? kernel_->events() : std::vector<perfdata::Event>(), now_ns())),
      scanner_(events_.front().attr, *this),
      interval_(kDrainInterval),
      drained_at_(now_ns()) {}

void Intake::describe(const std::vector<uint32_t>& pids) {
  for (const uint32_t pid : pids) scanner_.scan(pid, 0);
  described_ = pids;
}

void Intake::start() {
  if (kernel_) kernel_->start();
}

void Intake::on_sample(uint32_t event, const perfdata::Sample& sample) { on_labelled_sample(event, sample, {}); }

void Intake::on_labelled_sample(uint32_t event, const perfdata::Sample& sample, std::string_view label) {
  if (!kernel_) scanner_.add_thread(sample.pid, sample.tid, sample.time - 1);
  next_.on_labelled_sample(event, sample, label);
}

void Intake::on_record(Bytes record) {
  if (short_names_.drops(record)) return;
  const perf_event_attr& attr = events_.front().attr;
  if (!kernel_ && perfdata::header_of(record).type == PERF_RECORD_COMM) {
    const perfdata::Comm comm = perfdata::decode_comm(record).value();
    scanner_.expect_thread(comm.pid, comm.tid, perfdata::time_of(record, attr));
  }
  next_.on_record(with_whole_vm_thread_name(record, attr, renamed_));
}

void Intake::wait(const Descriptor& other, uint64_t limit_ns) {
  waited_.clear();
  if (kernel_) kernel_->add_descriptors(waited_);
  agents_.add_descriptors(waited_);
  waited_.push_back({.fd = other.get(), .events = POLLIN});
  const timespec limit = to_timespec(std::min(limit_ns, interval_));
  ppoll(waited_.data(), waited_.size(), &limit, nullptr);
  if (kernel_) kernel_->after_poll(waited_);
}

// Coming back by the clock, before a ring asks for it, spares the program the interrupt that would wake us.
void Intake::pace(uint64_t elapsed) {
  constexpr double kAimedFill = 0.4;
  const double fill = std::max({kernel_ ? kernel_->take_highest_fill() : 0, agents_.take_highest_fill(), 1e-3});
  interval_ = std::clamp<uint64_t>(static_cast<double>(elapsed) * kAimedFill / fill, kNsPerMs, kDrainInterval);
}

// What /proc shows now is dated before all samples that are still to be delivered.
void Intake::follow_without_events(const std::vector<AgentHub::Arrival>& arrivals) {
  for (const AgentHub::Arrival& arrival : arrivals) {
    if (std::ranges::count(described_, arrival.pid) != 0) continue;
    scanner_.scan_new_program(arrival.pid, std::min(drained_at_, arrival.time - 1));
  }
  scanner_.scan_new_mappings(drained_at_);
  if (thread_watcher_ != nullptr) scanner_.scan_new_threads(drained_at_);
}

// `until` was read before the agents are served, so each dump's marker comes before the samples in its code.
void Intake::drain(uint64_t until) {
  const std::vector<AgentHub::Arrival> arrivals = agents_.serve();
  if (!kernel_) follow_without_events(arrivals);
  sources_.clear();
  if (kernel_) kernel_->add_sources(sources_);
  agents_.add_sources(sources_);
  if (thread_watcher_ != nullptr) sources_.push_back(thread_watcher_);
  merge_by_time(sources_, until, *this);
  pace(until - std::exchange(drained_at_, until));
  if (kernel_ || until < next_sweep_) return;
  scanner_.sweep(until);
  next_sweep_ = until + kSweepInterval;
}

void Intake::stop() {
  if (kernel_) kernel_->stop();
}

void Intake::deliver_unreported_loss() {
  if (kernel_) kernel_->deliver_unreported_loss(*this);
}

}  // namespace jitprof::recorder
