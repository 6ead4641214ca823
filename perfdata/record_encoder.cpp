#include "perfdata/record_encoder.h"

#include <fmt/core.h>

#include "base/error.h"
#include "perfdata/layout.h"

namespace jitprof::perfdata {
namespace {

void write_pair(Encoder& out, uint32_t first, uint32_t second) {
  out.u32(first);
  out.u32(second);
}

void write_words(Encoder& out, const Words& words) {
  if (words.order() == out.order()) return out.bytes(words.bytes());
  for (const uint64_t word : words) out.u64(word);
}

void write_trailer(Encoder& out, const perf_event_attr& attr, const SampleId& id) {
  const uint64_t type = attr.sample_id_all ? attr.sample_type : 0;
  if (type & PERF_SAMPLE_TID) write_pair(out, id.pid, id.tid);
  if (type & PERF_SAMPLE_TIME) out.u64(id.time);
  if (type & PERF_SAMPLE_ID) out.u64(id.id);
  if (type & PERF_SAMPLE_STREAM_ID) out.u64(id.stream_id);
  if (type & PERF_SAMPLE_CPU) write_pair(out, id.cpu, 0);
  if (type & PERF_SAMPLE_IDENTIFIER) out.u64(id.id);
}

/// The size field counts the padding that brings it and the data to a multiple of 8 bytes.
template <typename Size>
void write_sized(Encoder& out, Bytes data) {
  const size_t padded = align_up(sizeof(Size) + data.size(), sizeof(uint64_t)) - sizeof(Size);
  out.write(static_cast<Size>(padded));
  out.bytes(data);
  out.zeros(padded - data.size());
}

void write_registers(Encoder& out, const Registers& registers) {
  out.u64(registers.abi);
  write_words(out, registers.values);
}

void write_sample_tail(Encoder& out, const perf_event_attr& attr, const Sample& sample) {
  const uint64_t type = attr.sample_type;
  if (type & PERF_SAMPLE_READ) write_words(out, sample.read_values);
  if (type & PERF_SAMPLE_CALLCHAIN) {
    out.u64(sample.callchain.size());
    write_words(out, sample.callchain);
  }
  if (type & PERF_SAMPLE_RAW) write_sized<uint32_t>(out, sample.raw);
  if (type & PERF_SAMPLE_BRANCH_STACK) {
    out.u64(sample.branches.size() / kWordsPerBranch);
    if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) out.u64(sample.branch_hw_index);
    write_words(out, sample.branches);
    if (attr.branch_sample_type & kSampleBranchCounters) write_words(out, sample.branch_counters);
  }
  if (type & PERF_SAMPLE_REGS_USER) write_registers(out, sample.user_registers);
  if (type & PERF_SAMPLE_STACK_USER) {
    write_sized<uint64_t>(out, sample.user_stack);
    if (!sample.user_stack.empty()) out.u64(sample.user_stack.size());
  }
  if (type & PERF_SAMPLE_WEIGHT_TYPE) out.u64(sample.weight);
  if (type & PERF_SAMPLE_DATA_SRC) out.u64(sample.data_source);
  if (type & PERF_SAMPLE_TRANSACTION) out.u64(sample.transaction);
  if (type & PERF_SAMPLE_REGS_INTR) write_registers(out, sample.interrupt_registers);
  if (type & PERF_SAMPLE_PHYS_ADDR) out.u64(sample.physical_address);
  if (type & PERF_SAMPLE_CGROUP) out.u64(sample.cgroup);
  if (type & PERF_SAMPLE_DATA_PAGE_SIZE) out.u64(sample.data_page_size);
  if (type & PERF_SAMPLE_CODE_PAGE_SIZE) out.u64(sample.code_page_size);
  if (type & PERF_SAMPLE_AUX) write_sized<uint64_t>(out, sample.aux);
}

void write_sample(Encoder& out, const perf_event_attr& attr, const Sample& sample) {
  const RecordFrame frame(out, PERF_RECORD_SAMPLE, sample.misc);
  const uint64_t type = attr.sample_type;
  if (type & PERF_SAMPLE_IDENTIFIER) out.u64(sample.id);
  if (type & PERF_SAMPLE_IP) out.u64(sample.ip);
  if (type & PERF_SAMPLE_TID) write_pair(out, sample.pid, sample.tid);
  if (type & PERF_SAMPLE_TIME) out.u64(sample.time);
  if (type & PERF_SAMPLE_ADDR) out.u64(sample.address);
  if (type & PERF_SAMPLE_ID) out.u64(sample.id);
  if (type & PERF_SAMPLE_STREAM_ID) out.u64(sample.stream_id);
  if (type & PERF_SAMPLE_CPU) write_pair(out, sample.cpu, 0);
  if (type & PERF_SAMPLE_PERIOD) out.u64(sample.period);
  write_sample_tail(out, attr, sample);
}

void write_task(Encoder& out, const perf_event_attr& attr, uint32_t type, const Task& task, const SampleId& id) {
  const RecordFrame frame(out, type, task.synthesized ? PERF_RECORD_MISC_FORK_EXEC : 0);
  write_pair(out, task.pid, task.parent_pid);
  write_pair(out, task.tid, task.parent_tid);
  out.u64(task.time);
  write_trailer(out, attr, id);
}

void write_word_record(Encoder& out, const perf_event_attr& attr, uint32_t type, std::initializer_list<uint64_t> words,
                       const SampleId& id) {
  const RecordFrame frame(out, type);
  for (const uint64_t word : words) out.u64(word);
  write_trailer(out, attr, id);
}

}  // namespace

void encode_sample(Encoder& out, const perf_event_attr& attr, const Sample& sample) {
  const size_t start = out.size();
  write_sample(out, attr, sample);
  if (const size_t size = out.size() - start; size > kMaxRecordSize) {
    out.truncate(start);
    throw Error(fmt::format("a sample needs {} bytes, and perf.data allows {}", size, kMaxRecordSize),
                "Record fewer frames or fields with each sample.");
  }
}

void encode_mmap(Encoder& out, const perf_event_attr& attr, const Mmap& mmap, const SampleId& id) {
  const uint16_t build_id_flag = mmap.build_id.empty() ? 0 : PERF_RECORD_MISC_MMAP_BUILD_ID;
  const RecordFrame frame(out, PERF_RECORD_MMAP2, (mmap.misc & ~PERF_RECORD_MISC_MMAP_BUILD_ID) | build_id_flag);
  write_pair(out, mmap.pid, mmap.tid);
  for (const uint64_t word : {mmap.address, mmap.size, mmap.file_offset}) out.u64(word);
  if (mmap.build_id.empty()) {
    write_pair(out, mmap.device_major, mmap.device_minor);
    out.u64(mmap.inode);
    out.u64(mmap.inode_generation);
  } else {
    out.u8(mmap.build_id.size);
    out.zeros(3);
    out.bytes(mmap.build_id.data);
  }
  write_pair(out, mmap.protection, mmap.flags);
  frame.text(mmap.path);
  write_trailer(out, attr, id);
}

void encode_comm(Encoder& out, const perf_event_attr& attr, const Comm& comm, const SampleId& id) {
  const RecordFrame frame(out, PERF_RECORD_COMM, comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
  write_pair(out, comm.pid, comm.tid);
  frame.text(comm.name);
  write_trailer(out, attr, id);
}

void encode_fork(Encoder& out, const perf_event_attr& attr, const Task& task, const SampleId& id) {
  write_task(out, attr, PERF_RECORD_FORK, task, id);
}

void encode_exit(Encoder& out, const perf_event_attr& attr, const Task& task, const SampleId& id) {
  write_task(out, attr, PERF_RECORD_EXIT, task, id);
}

void encode_lost(Encoder& out, const perf_event_attr& attr, const Lost& lost, const SampleId& id) {
  write_word_record(out, attr, PERF_RECORD_LOST, {lost.id, lost.count}, id);
}

void encode_lost_samples(Encoder& out, const perf_event_attr& attr, const LostSamples& lost, const SampleId& id) {
  write_word_record(out, attr, PERF_RECORD_LOST_SAMPLES, {lost.count}, id);
}

void encode_finished_round(Encoder& out) { const RecordFrame frame(out, kFinishedRound); }

}  // namespace jitprof::perfdata
