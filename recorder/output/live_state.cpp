#include "recorder/output/live_state.h"

#include "jitdump/side_format.h"
#include "perfdata/record_encoder.h"
#include "recorder/process/proc_files.h"

namespace jitprof::recorder {

void LiveState::fork(const perfdata::Task& task) {
  Process none;
  const auto found = processes_.find(task.parent_pid);
  const Process& parent = found != processes_.end() ? found->second : none;
  const auto name = parent.thread_names.find(task.parent_tid);
  std::string inherited = name != parent.thread_names.end() ? name->second : "";
  if (task.pid != task.parent_pid) processes_[task.pid] = {.mappings = parent.mappings};
  processes_[task.pid].thread_names[task.tid] = std::move(inherited);
}

void LiveState::on_record(Bytes record) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_MMAP2) {
    // Each chunk has dumps of its own.
    const perfdata::Mmap mapping = perfdata::decode_mmap(record).value();
    if (jitdump::is_reserved(mapping.address)) return;
    processes_[mapping.pid].mappings.assign(mapping.address, mapping.address + mapping.size,
                                            std::string(text_of(record)));
  } else if (type == PERF_RECORD_COMM) {
    const perfdata::Comm comm = perfdata::decode_comm(record).value();
    if (comm.exec) processes_.erase(comm.pid);
    processes_[comm.pid].thread_names[comm.tid] = comm.name;
  } else if (type == PERF_RECORD_FORK) {
    fork(perfdata::decode_task(record).value());
  } else if (type == PERF_RECORD_EXIT) {
    const perfdata::Task task = perfdata::decode_task(record).value();
    std::map<uint32_t, std::string>& names = processes_[task.pid].thread_names;
    names.erase(task.tid);
    if (names.empty()) processes_.erase(task.pid);
  }
}

void LiveState::restate(const perf_event_attr& attr, Stage& stage) {
  // Their ends were lost. One that has ended just now may still have samples in this chunk.
  std::erase_if(processes_, [](const auto& entry) { return entry.second.was_gone && is_gone(entry.first); });
  for (auto& [pid, process] : processes_) process.was_gone = is_gone(pid);

  Encoder record;
  const auto deliver = [&] {
    stage.on_record(record.view());
    record.clear();
  };
  for (const auto& entry : processes_) {
    const uint32_t pid = entry.first;
    for (const auto& [tid, name] : entry.second.thread_names) {
      perfdata::encode_comm(record, attr, {.pid = pid, .tid = tid, .name = name}, {.pid = pid, .tid = tid});
      deliver();
    }
    entry.second.mappings.for_each_in(0, UINT64_MAX, [&](const auto& range) {
      perfdata::Mmap mapping = perfdata::decode_mmap(bytes_of(range.value)).value();
      mapping.pid = mapping.tid = pid;
      mapping.file_offset += range.start - std::exchange(mapping.address, range.start);
      mapping.size = range.end - range.start;
      perfdata::encode_mmap(record, attr, mapping, {.pid = pid, .tid = pid});
      deliver();
    });
  }
}

}  // namespace jitprof::recorder
