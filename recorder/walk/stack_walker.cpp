#include "recorder/walk/stack_walker.h"

#include "jitdump/dump_reader.h"
#include "perfdata/own_events.h"
#include "symbols/callchain.h"

namespace jitprof::recorder {
namespace {

/// Its samples are taken inside the agent, which the JVM has called.
bool is_jvmti_event(const perf_event_attr& attr) {
  const std::optional<perfdata::OwnEvent> own = perfdata::own_event_of(attr);
  return counts_bytes(own) || own == perfdata::OwnEvent::kLock;
}

}  // namespace

StackWalker::StackWalker(const std::vector<perfdata::Event>& events, const AgentHub& agents, bool reads_all_code,
                         std::vector<std::string>& notes, Stage& next)
    : events_(events),
      agents_(agents),
      reads_all_code_(reads_all_code),
      notes_(notes),
      next_(next),
      context_{.attr = events.front().attr, .next = next} {}

void StackWalker::start_folder(const std::string& jit_folder) {
  context_.jit_folder = jit_folder;
  for (const auto& [pid, entry] : processes_) entry.process->restart();
}

void StackWalker::prepare() {
  context_.time = now_ns();
  for (const auto& [pid, entry] : processes_) {
    if (LiveJvm* jvm = entry.process->jvm()) jvm->prepare();
  }
}

void StackWalker::begin_batch() {
  ++batch_;
  for (const auto& [pid, entry] : processes_) entry.process->watch_pauses();
}

StackWalker::Entry& StackWalker::entry_of(uint32_t pid) {
  Entry& entry = processes_[pid];
  if (!entry.process) {
    entry.process = std::make_unique<LiveProcess>(pid, context_, [this, pid] { return agents_.memory_of(pid); });
  }
  return entry;
}

LiveProcess& StackWalker::process_of(uint32_t pid) {
  Entry& entry = entry_of(pid);
  if (std::exchange(entry.batch, batch_) != batch_) entry.process->begin_batch(agents_.help_for(pid));
  return *entry.process;
}

void StackWalker::note_problem(const LiveProcess& process) {
  std::string problem = process.problem();
  if (!problem.empty() && std::ranges::count(notes_, problem) == 0) notes_.push_back(std::move(problem));
}

void StackWalker::retire(uint32_t pid) {
  const auto found = processes_.find(pid);
  if (found == processes_.end()) return;
  const std::unique_ptr<LiveProcess> process = std::move(found->second.process);
  processes_.erase(found);
  note_problem(*process);
  process->flush();
}

void StackWalker::on_task(uint32_t type, const perfdata::Task& task) {
  if (type == PERF_RECORD_EXIT) {
    if (processes_.contains(task.pid) && entry_of(task.pid).process->end_thread(task.tid)) retire(task.pid);
  } else if (task.pid == task.parent_pid) {
    entry_of(task.pid).process->add_thread(task.tid);
  } else {
    retire(task.pid);
    const LiveProcess& parent = *entry_of(task.parent_pid).process;
    entry_of(task.pid).process->inherit_mappings(parent);
  }
}

bool StackWalker::on_mapping(Bytes record) {
  const perfdata::Mmap mapping = perfdata::decode_mmap(record).value();
  LiveProcess& process = *entry_of(mapping.pid).process;
  if (!jitdump::pid_of_dump_path(mapping.path)) {
    process.map(mapping, libraries_);
    return true;
  }
  // The dump of a JVM that was already running is large, lies where that JVM likes, and may be far out of date.
  const bool was_running = perfdata::time_of(record, context_.attr) == 0;
  if (was_running ? process.jvm() != nullptr : reads_all_code_ && process.has_jvm_library()) return false;
  process.expect_dump();
  return true;
}

void StackWalker::on_record(Bytes record) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_MMAP2) {
    if (!on_mapping(record)) return;
  } else if (type == PERF_RECORD_COMM) {
    const perfdata::Comm comm = perfdata::decode_comm(record).value();
    comm.exec ? retire(comm.pid) : entry_of(comm.pid).process->on_short_name(comm.tid, comm.name);
  } else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
    on_task(type, perfdata::decode_task(record).value());
  }
  next_.on_record(record);
}

// The first address after a context marker is an instruction's own, and the others are return addresses.
void StackWalker::preserve(LiveProcess& process, perfdata::Sample& sample) {
  if (symbols::space_of_cpu_mode(sample.misc) == symbols::AddressSpace::kUser) {
    if (const uint64_t marker = process.preserve(sample.ip)) sample.ip = marker;
  }
  const auto user_frames = std::ranges::find(chain_, static_cast<uint64_t>(PERF_CONTEXT_USER));
  for (auto entry = user_frames; entry != chain_.end(); ++entry) {
    if (perfdata::is_context_marker(*entry)) continue;
    if (const uint64_t marker = process.preserve(*entry - (entry[-1] == PERF_CONTEXT_USER ? 0 : 1))) *entry = marker;
  }
}

LiveProcess& StackWalker::begin_sample(uint32_t pid, uint32_t tid, uint64_t time) {
  LiveProcess& process = process_of(pid);
  context_.time = time;
  if (LiveJvm* jvm = process.jvm(); jvm != nullptr && jvm->thread_names() != nullptr) {
    jvm->thread_names()->before_sample(tid);
  }
  return process;
}

void StackWalker::on_labelled_sample(uint32_t event, const perfdata::Sample& sample, std::string_view label) {
  LiveProcess& process = begin_sample(sample.pid, sample.tid, sample.time);
  perfdata::Sample walked = sample;
  walked.user_registers = {};
  walked.user_stack = {};
  chain_.clear();
  for (const uint64_t entry : sample.callchain) chain_.push_back(entry);

  // A thread that is all kernel, or has given up its memory, has no user frames.
  if (sample.user_registers.abi == PERF_SAMPLE_REGS_ABI_64) {
    const perf_event_attr& attr = events_[event].attr;
    const unwind::Registers registers =
        unwind::registers_of_sample(sample.user_registers.values, attr.sample_regs_user);
    // In execve, the registers are still those of the program that has gone.
    if (sample.callchain.empty() || !sample.user_stack.empty() || process.has_code_at(registers.pc)) {
      const size_t leaf = chain_.size() + 1;
      if (!label.empty()) chain_.insert(chain_.end(), {PERF_CONTEXT_USER, process.marker(label)});
      chain_.push_back(PERF_CONTEXT_USER);
      process.walk(walker_, registers, sample.user_stack, attr.sample_stack_user, chain_);
      // The second context marker goes too, since the Java frame's address is a return address.
      if (is_jvmti_event(attr)) process.trim_to_java(chain_, leaf + 1);
      // perf takes the leaf from here, and must see the interpreted method rather than the interpreter.
      const bool is_in_user_code = (sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
      if (is_in_user_code && chain_[leaf] != registers.pc) walked.ip = chain_[leaf];
    }
  }
  if (process.needs_preserving()) preserve(process, walked);
  walked.callchain = perfdata::Words(chain_);
  next_.on_sample(event, walked);
}

bool StackWalker::is_racing() const {
  constexpr uint64_t kMemory = 2 * kNsPerSecond;
  return context_.too_late_at != 0 && now_ns() < context_.too_late_at + kMemory;
}

void StackWalker::sweep() {
  std::vector<uint32_t> ended;
  for (auto& [pid, entry] : processes_) {
    if (std::exchange(entry.was_gone, is_gone(pid)) && entry.was_gone) ended.push_back(pid);
  }
  for (const uint32_t pid : ended) retire(pid);
  libraries_.forget_unused();
}

jitdump::ThreadState StackWalker::walk_sleep(uint32_t pid, uint32_t tid, uint64_t time, const Sleep& sleep,
                                             std::vector<uint64_t>& chain) {
  LiveProcess& process = begin_sample(pid, tid, time);
  unwind::Registers registers{.pc = sleep.pc, .interrupted = true};
  registers.set(arch::kRsp, sleep.sp);
  chain_.assign({PERF_CONTEXT_USER});
  process.walk(walker_, registers, sleep.stack, Sleep::kMostStackBytes, chain_);
  std::optional<jitdump::ThreadState> state;
  if (LiveJvm* jvm = process.jvm(); jvm != nullptr && sleep.system_call >= 0) {
    state = jvm->waits().state_of(walker_, chain_);
  }
  if (perfdata::Sample leaf{.ip = sleep.pc}; process.needs_preserving()) preserve(process, leaf);
  chain.insert(chain.end(), chain_.begin(), chain_.end());
  return state.value_or(state_in_system_call(sleep.system_call));
}

uint64_t StackWalker::marker(uint32_t pid, uint64_t time, std::string_view name) {
  context_.time = time;
  return entry_of(pid).process->marker(name);
}

void StackWalker::add_pauses(jitdump::GcPauses& pauses) {
  for (const auto& [pid, entry] : processes_) entry.process->add_pauses(pauses);
}

void StackWalker::flush() {
  for (const auto& [pid, entry] : processes_) entry.process->flush();
}

void StackWalker::note_problems() {
  for (const auto& [pid, entry] : processes_) note_problem(*entry.process);
}

}  // namespace jitprof::recorder
