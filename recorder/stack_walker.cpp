#include "recorder/stack_walker.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/file.h"
#include "recorder/library_copy.h"
#include "recorder/mapped_file.h"

namespace jitprof::recorder {

StackWalker::StackWalker(const std::vector<perfdata::Event>& events, const std::string& jit_folder,
                         const AgentHub& agents, std::vector<std::string>& notes, Stage& next)
    : events_(events),
      jit_folder_(jit_folder),
      agents_(agents),
      notes_(notes),
      next_(next),
      context_{.jit_folder = jit_folder, .attr = events.front().attr, .next = next} {}

StackWalker::Entry& StackWalker::entry_of(uint32_t pid) {
  Entry& entry = processes_[pid];
  if (!entry.process) entry.process = std::make_unique<LiveProcess>(pid, context_);
  return entry;
}

void StackWalker::retire(uint32_t pid) {
  const auto found = processes_.find(pid);
  if (found == processes_.end()) return;
  found->second.process->flush();
  if (std::string problem = found->second.process->problem(); !problem.empty()) notes_.push_back(std::move(problem));
  processes_.erase(found);
}

// Libraries that come in a jar are unpacked, loaded and deleted at once.
std::optional<symbols::ElfFile> StackWalker::save_library(const perfdata::Mmap& mapping, const std::string& path) {
  if (auto saved = symbols::ElfFile::open(path)) return saved;
  ProcessMemory memory(mapping.pid);
  const std::vector<uint8_t> copy = copy_library(memory, mapping);
  if (copy.empty()) return std::nullopt;
  write_bytes(open_file(path, O_WRONLY | O_CREAT | O_TRUNC), path, copy);
  std::optional<symbols::ElfFile> file = symbols::ElfFile::open(path);
  // Another library may have been loaded there since.
  if (file && (mapping.build_id.empty() || perfdata::BuildId::of(file->build_id()) == mapping.build_id)) return file;
  unlink(path.c_str());
  return std::nullopt;
}

const unwind::CallFrameTable* StackWalker::table_of(const perfdata::Mmap& mapping) {
  if (symbols::is_anonymous(mapping.path)) return nullptr;
  // Each forked JVM may unpack the same library under a name of its own.
  const std::string build_id(text_of(mapping.build_id.bytes()));
  const auto [table, is_new] =
      tables_.try_emplace({std::string(build_id.empty() ? mapping.path : ""), build_id, mapping.inode});
  if (is_new || (!table->second && !build_id.empty())) {
    std::optional<symbols::ElfFile> file = open_mapped_file(mapping);
    if (!file) file = save_library(mapping, symbols::library_copy_path(jit_folder_, table->first));
    if (file) table->second = std::make_unique<unwind::CallFrameTable>(std::move(*file));
  }
  return table->second.get();
}

void StackWalker::on_task(uint32_t type, const perfdata::Task& task) {
  if (type == PERF_RECORD_EXIT) {
    if (entry_of(task.pid).process->end_thread(task.tid)) retire(task.pid);
  } else if (task.pid == task.parent_pid) {
    entry_of(task.pid).process->add_thread(task.tid);
  } else {
    retire(task.pid);
    const LiveProcess& parent = *entry_of(task.parent_pid).process;
    entry_of(task.pid).process->inherit_mappings(parent);
  }
}

void StackWalker::on_record(Bytes record) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_MMAP2) {
    const perfdata::Mmap mapping = perfdata::decode_mmap(record).value();
    // The recorder's own markers map nothing.
    if (!jitdump::is_reserved(mapping.address)) entry_of(mapping.pid).process->map(mapping, table_of(mapping));
  } else if (type == PERF_RECORD_COMM) {
    if (const perfdata::Comm comm = perfdata::decode_comm(record).value(); comm.exec) retire(comm.pid);
  } else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
    on_task(type, perfdata::decode_task(record).value());
  }
  next_.on_record(record);
}

void StackWalker::on_sample(uint32_t event, const perfdata::Sample& sample) {
  // A thread that is all kernel, or has given up its memory, has no user frames.
  if (sample.user_registers.abi != PERF_SAMPLE_REGS_ABI_64) return next_.on_sample(event, sample);
  const perf_event_attr& attr = events_[event].attr;
  Entry& entry = entry_of(sample.pid);
  if (std::exchange(entry.batch, batch_) != batch_) entry.process->begin_batch(agents_.shared_memory(sample.pid));

  const unwind::Registers registers = unwind::registers_of_sample(sample.user_registers.values, attr.sample_regs_user);
  // In execve, the registers are still those of the program that has gone.
  if (!sample.callchain.empty() && sample.user_stack.empty() && !entry.process->has_code_at(registers.pc)) {
    return next_.on_sample(event, sample);
  }

  chain_.clear();
  for (const uint64_t kernel_frame : sample.callchain) chain_.push_back(kernel_frame);
  chain_.push_back(PERF_CONTEXT_USER);
  const size_t first_user_frame = chain_.size();
  context_.time = sample.time;
  entry.process->walk(walker_, registers, sample.user_stack, attr.sample_stack_user, chain_);

  perfdata::Sample walked = sample;
  walked.callchain = perfdata::Words(chain_);
  walked.user_registers = {};
  walked.user_stack = {};
  // perf takes the leaf from here, and must see the interpreted method rather than the interpreter.
  const bool is_in_user_code = (sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
  if (is_in_user_code && chain_[first_user_frame] != registers.pc) walked.ip = chain_[first_user_frame];
  next_.on_sample(event, walked);
}

void StackWalker::flush() {
  for (const auto& [pid, entry] : processes_) entry.process->flush();
}

void StackWalker::finish() {
  while (!processes_.empty()) retire(processes_.begin()->first);
}

}  // namespace jitprof::recorder
