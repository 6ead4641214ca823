#include "recorder/session.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "jitdump/summary.h"
#include "perfdata/time_conversion.h"
#include "recorder/agent_hub.h"
#include "recorder/agent_loading.h"
#include "recorder/jvm_watch.h"
#include "recorder/kernel_events.h"
#include "recorder/short_name_filter.h"
#include "recorder/stack_walker.h"
#include "recorder/vm_thread_names.h"
#include "symbols/perf_map.h"

namespace jitprof::recorder {
namespace {

constexpr uint64_t kDrainInterval = 100 * kNsPerMs;
/// With the drain interval, a killed recorder loses less than a second.
constexpr uint64_t kCheckpointInterval = 500 * kNsPerMs;

std::vector<std::string> own_command_line() {
  const std::string words = read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> parts = split(words, {"\0", 1});
  return {parts.begin(), parts.end()};
}

/// Of two tries, the one that was not interrupted between reading the counter and the clock.
perfdata::CounterReading read_counter() {
  const uint64_t before = now_ns();
  const perfdata::CounterReading first{__builtin_ia32_rdtsc(), now_ns()};
  const perfdata::CounterReading second{__builtin_ia32_rdtsc(), now_ns()};
  return first.time - before < second.time - first.time ? first : second;
}

/// Joins the pipeline's parts and turns it until the command ends.
class Session final : Stage {
 public:
  Session(const RecordOptions& options, OutputPlace& place, Command& command, AgentHub& agents,
          jitdump::Summary& summary)
      : options_(options),
        place_(place),
        command_(command),
        agents_(agents),
        summary_(summary),
        kernel_(options.events, options.sampling, {}, command.pid()),
        writer_(place, kernel_.events(), own_command_line(), options.compression_level),
        walker_(kernel_.events(), place.jit_folder(), agents, summary.notes, writer_) {
    summary.event_id = kernel_.events().front().ids.front();
    summary.kernel_refused = kernel_.kernel_refused();
    agents.begin(place.jit_folder(), attr());
  }
  /// Also after a failure, no JVM may go on writing for a recorder that has stopped.
  ~Session() override { agents_.close(); }

  FileWriter::Counts run() {
    command_.start();
    place_.claim(summary_.notes);
    const uint64_t end = options_.duration_ns ? now_ns() + *options_.duration_ns : UINT64_MAX;
    for (uint64_t next_checkpoint = 0; !command_.ended() && now_ns() < end;) {
      wait(std::min(drain_interval_, end - std::min(end, now_ns())));
      drain();
      if (now_ns() < next_checkpoint) continue;
      checkpoint();
      next_checkpoint = now_ns() + kCheckpointInterval;
    }
    finish();
    return writer_.counts();
  }

 private:
  const perf_event_attr& attr() const { return kernel_.events().front().attr; }

  Stage& first_stage() {
    if (options_.sampling.call_graph == CallGraph::kUnwind) return walker_;
    return writer_;
  }

  void on_sample(uint32_t event, const perfdata::Sample& sample) override { first_stage().on_sample(event, sample); }
  void on_record(Bytes record) override {
    if (short_names_.drops(record)) return;
    jvms_.on_record(record);
    first_stage().on_record(with_whole_vm_thread_name(record, attr(), renamed_));
  }

  void wait(uint64_t limit_ns) {
    waited_.assign({{.fd = command_.signals().get(), .events = POLLIN}});
    kernel_.add_descriptors(waited_);
    agents_.add_descriptors(waited_);
    const timespec limit = to_timespec(limit_ns);
    ppoll(waited_.data(), waited_.size(), &limit, nullptr);
    kernel_.after_poll(std::span(waited_).subspan(1));
    if (events_ended_at_ == 0 && kernel_.has_ended()) events_ended_at_ = now_ns();
  }

  // Coming back by the clock, before a ring asks for it, spares the program the interrupt that would wake us.
  void pace(uint64_t elapsed) {
    constexpr double kAimedFill = 0.4;
    const double fill = std::max(kernel_.take_highest_fill(), 1e-3);
    drain_interval_ = std::clamp<uint64_t>(static_cast<double>(elapsed) * kAimedFill / fill, kNsPerMs, kDrainInterval);
  }

  void drain() {
    // Read before the agents are served, so that each dump's marker comes before the samples in its code.
    const uint64_t until = now_ns();
    agents_.serve();
    sources_.clear();
    kernel_.add_sources(sources_);
    agents_.add_sources(sources_);
    walker_.begin_batch();
    merge_by_time(sources_, until, *this);
    pace(until - std::exchange(drained_at_, until));
    writer_.end_round();
    if (agents_.release(until)) drain();
  }

  void checkpoint() {
    walker_.flush();
    writer_.checkpoint();
    if (std::exchange(written_notes_, summary_.notes.size()) != summary_.notes.size()) {
      jitdump::write_summary(place_.jit_folder(), summary_);
    }
  }

  void finish() {
    if (events_ended_at_ != 0 && now_ns() - events_ended_at_ > kNsPerSecond) {
      summary_.notes.emplace_back(
          "The kernel stopped sampling when the command gained privileges, through sudo or a program with setuid or "
          "capabilities. Run jitprof record with those privileges, inside sudo.");
    }
    kernel_.stop();
    drain();
    kernel_.deliver_unreported_loss(*this);
    walker_.finish();
    Encoder conversion;
    perfdata::TimeConversion::between(counter_at_start_, read_counter()).encode(conversion);
    writer_.on_record(conversion.view());
    writer_.checkpoint();
    agents_.close();
    jvms_.add_notes(agents_, command_.ended(), summary_);
    const CpuTime time = command_.cpu_time() + jvms_.cpu_time_so_far();
    summary_.kernel_symbols = writer_.sampled_kernel_symbols();
    summary_.command_status = command_.ended() ? command_.wait() : 0;
    summary_.user_ns = time.user_ns;
    summary_.system_ns = time.system_ns;
    jitdump::write_summary(place_.jit_folder(), summary_);
  }

  const RecordOptions& options_;
  OutputPlace& place_;
  Command& command_;
  AgentHub& agents_;
  jitdump::Summary& summary_;
  KernelEvents kernel_;
  FileWriter writer_;
  StackWalker walker_;
  JvmWatch jvms_;
  ShortNameFilter short_names_;
  perfdata::CounterReading counter_at_start_ = read_counter();
  uint64_t drain_interval_ = kDrainInterval;
  uint64_t events_ended_at_ = 0;
  uint64_t drained_at_ = now_ns();
  Encoder renamed_;
  size_t written_notes_ = SIZE_MAX;
  std::vector<pollfd> waited_;
  std::vector<Source*> sources_;
};

}  // namespace

Outcome record_command(const RecordOptions& options) {
  OutputPlace place(options.output);
  jitdump::Summary summary;
  AgentHub agents(summary.notes);
  Variables variables = agent_loading_variables(summary.notes);
  variables.merge(agents.variables());
  Command command(options.command, variables);
  const FileWriter::Counts counts = Session(options, place, command, agents, summary).run();
  try {
    symbols::keep_perf_maps(perfdata::Recording(place.path()));
  } catch (const Error& error) {
    summary.notes.push_back(std::string("Any perf-PID.map files stay in /tmp only: ") + error.what() + ".");
  }
  return {.command_status = command.wait(), .counts = counts, .notes = summary.notes};
}

}  // namespace jitprof::recorder
