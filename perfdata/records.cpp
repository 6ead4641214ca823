#include "perfdata/records.h"

#include <sys/mman.h>

#include "perfdata/layout.h"

namespace jitprof::perfdata {
namespace {

constexpr uint64_t kIdFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                               PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

// Without -mpopcnt std::popcount is a call, and these masks have few bits.
constexpr size_t words_of(uint64_t fields) {
  size_t count = 0;
  for (; fields != 0; fields &= fields - 1) ++count;
  return count;
}

Cursor body_of(Bytes record, std::endian order) {
  Cursor in(record, order);
  in.skip(kRecordHeaderSize);
  return in;
}

template <typename Decoded>
std::optional<Decoded> if_read(const Cursor& in, const Decoded& decoded) {
  return in.ok() ? std::optional(decoded) : std::nullopt;
}

Words read_words(Cursor& in, uint64_t count, size_t words_each = 1) {
  return {in.array(count, words_each * sizeof(uint64_t)), in.order()};
}

Words read_counter_values(Cursor& in, uint64_t format) {
  const size_t times = words_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  const size_t each = 1 + words_of(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
  if ((format & PERF_FORMAT_GROUP) == 0) return read_words(in, times + each);
  const uint64_t members = std::min<uint64_t>(Cursor(in).u64(), kMaxRecordSize);
  return read_words(in, 1 + times + members * each);
}

void read_branches(Cursor& in, const perf_event_attr& attr, Sample& sample) {
  const uint64_t count = in.u64();
  if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) sample.branch_hw_index = in.u64();
  sample.branches = read_words(in, count, kWordsPerBranch);
  if (attr.branch_sample_type & kSampleBranchCounters) sample.branch_counters = read_words(in, count);
}

Registers read_registers(Cursor& in, uint64_t mask) {
  const uint64_t abi = in.u64();
  return {.abi = abi, .values = read_words(in, abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : std::popcount(mask))};
}

Bytes read_user_stack(Cursor& in) {
  const Bytes copy = in.bytes(in.u64());
  return copy.empty() ? copy : copy.first(std::min<uint64_t>(in.u64(), copy.size()));
}

void read_sample_tail(Cursor& in, const perf_event_attr& attr, Sample& sample) {
  const uint64_t type = attr.sample_type;
  if (type & PERF_SAMPLE_READ) sample.read_values = read_counter_values(in, attr.read_format);
  if (type & PERF_SAMPLE_CALLCHAIN) sample.callchain = read_words(in, in.u64());
  if (type & PERF_SAMPLE_RAW) sample.raw = in.bytes(in.u32());
  if (type & PERF_SAMPLE_BRANCH_STACK) read_branches(in, attr, sample);
  if (type & PERF_SAMPLE_REGS_USER) sample.user_registers = read_registers(in, attr.sample_regs_user);
  if (type & PERF_SAMPLE_STACK_USER) sample.user_stack = read_user_stack(in);
  if (type & PERF_SAMPLE_WEIGHT_TYPE) sample.weight = in.u64();
  if (type & PERF_SAMPLE_DATA_SRC) sample.data_source = in.u64();
  if (type & PERF_SAMPLE_TRANSACTION) sample.transaction = in.u64();
  if (type & PERF_SAMPLE_REGS_INTR) sample.interrupt_registers = read_registers(in, attr.sample_regs_intr);
  if (type & PERF_SAMPLE_PHYS_ADDR) sample.physical_address = in.u64();
  if (type & PERF_SAMPLE_CGROUP) sample.cgroup = in.u64();
  if (type & PERF_SAMPLE_DATA_PAGE_SIZE) sample.data_page_size = in.u64();
  if (type & PERF_SAMPLE_CODE_PAGE_SIZE) sample.code_page_size = in.u64();
  if (type & PERF_SAMPLE_AUX) sample.aux = in.bytes(in.u64());
}

/// The word of a sample that follows the fields `before`.
uint64_t sample_word(Bytes record, const perf_event_attr& attr, std::endian order, uint64_t before) {
  Cursor in(record, order);
  in.skip(kRecordHeaderSize + sizeof(uint64_t) * words_of(attr.sample_type & before));
  return in.u64();
}

SampleId trailer_or_zeros(Bytes record, const perf_event_attr& attr, std::endian order) {
  if (header_of(record, order).type >= kFirstToolRecord) return {};
  return decode_sample_id(record, attr, order).value_or(SampleId{});
}

}  // namespace

std::optional<Sample> decode_sample(Bytes record, const perf_event_attr& attr, std::endian order) {
  const uint64_t type = attr.sample_type;
  Cursor in = body_of(record, order);
  std::optional<Sample> result(std::in_place);
  Sample& sample = *result;
  sample.misc = header_of(record, order).misc;
  if (type & PERF_SAMPLE_IDENTIFIER) sample.id = in.u64();
  if (type & PERF_SAMPLE_IP) sample.ip = in.u64();
  if (type & PERF_SAMPLE_TID) {
    sample.pid = in.u32();
    sample.tid = in.u32();
  }
  if (type & PERF_SAMPLE_TIME) sample.time = in.u64();
  if (type & PERF_SAMPLE_ADDR) sample.address = in.u64();
  if (type & PERF_SAMPLE_ID) sample.id = in.u64();
  if (type & PERF_SAMPLE_STREAM_ID) sample.stream_id = in.u64();
  if (type & PERF_SAMPLE_CPU) sample.cpu = in.sub(sizeof(uint64_t)).u32();
  if (type & PERF_SAMPLE_PERIOD) {
    sample.period = in.u64();
  } else {
    sample.period = attr.freq ? 1 : attr.sample_period;
  }
  read_sample_tail(in, attr, sample);
  if (!in.ok()) result.reset();
  return result;
}

std::optional<Mmap> decode_mmap(Bytes record, std::endian order) {
  const perf_event_header header = header_of(record, order);
  Cursor in = body_of(record, order);
  Mmap mmap{.misc = header.misc,
            .pid = in.u32(),
            .tid = in.u32(),
            .address = in.u64(),
            .size = in.u64(),
            .file_offset = in.u64()};
  if (header.type == PERF_RECORD_MMAP) {
    mmap.protection = (header.misc & PERF_RECORD_MISC_MMAP_DATA) != 0 ? PROT_READ : PROT_READ | PROT_EXEC;
  } else {
    if (header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
      const uint8_t size = in.sub(sizeof(uint32_t)).u8();
      const Bytes field = in.bytes(mmap.build_id.data.size());
      mmap.build_id = BuildId::of(field.first(std::min<size_t>(size, field.size())));
    } else {
      mmap.device_major = in.u32();
      mmap.device_minor = in.u32();
      mmap.inode = in.u64();
      mmap.inode_generation = in.u64();
    }
    mmap.protection = in.u32();
    mmap.flags = in.u32();
  }
  mmap.path = in.c_string();
  return if_read(in, mmap);
}

std::optional<Comm> decode_comm(Bytes record, std::endian order) {
  Cursor in = body_of(record, order);
  const bool exec = (header_of(record, order).misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
  return if_read(in, Comm{.pid = in.u32(), .tid = in.u32(), .name = in.c_string(), .exec = exec});
}

std::optional<Task> decode_task(Bytes record, std::endian order) {
  Cursor in = body_of(record, order);
  return if_read(in, Task{.pid = in.u32(),
                          .parent_pid = in.u32(),
                          .tid = in.u32(),
                          .parent_tid = in.u32(),
                          .time = in.u64(),
                          .synthesized = (header_of(record, order).misc & PERF_RECORD_MISC_FORK_EXEC) != 0});
}

std::optional<Lost> decode_lost(Bytes record, std::endian order) {
  Cursor in = body_of(record, order);
  return if_read(in, Lost{.id = in.u64(), .count = in.u64()});
}

std::optional<LostSamples> decode_lost_samples(Bytes record, std::endian order) {
  Cursor in = body_of(record, order);
  return if_read(in, LostSamples{.count = in.u64()});
}

std::optional<SampleId> decode_sample_id(Bytes record, const perf_event_attr& attr, std::endian order) {
  const uint64_t type = attr.sample_id_all ? attr.sample_type : 0;
  const size_t size = sizeof(uint64_t) * words_of(type & kIdFields);
  if (record.size() < kRecordHeaderSize + size) return std::nullopt;
  Cursor in(record.last(size), order);
  SampleId id;
  if (type & PERF_SAMPLE_TID) {
    id.pid = in.u32();
    id.tid = in.u32();
  }
  if (type & PERF_SAMPLE_TIME) id.time = in.u64();
  if (type & PERF_SAMPLE_ID) id.id = in.u64();
  if (type & PERF_SAMPLE_STREAM_ID) id.stream_id = in.u64();
  if (type & PERF_SAMPLE_CPU) id.cpu = in.sub(sizeof(uint64_t)).u32();
  if (type & PERF_SAMPLE_IDENTIFIER) id.id = in.u64();
  return id;
}

uint64_t time_of(Bytes record, const perf_event_attr& attr, std::endian order) {
  if (header_of(record, order).type != PERF_RECORD_SAMPLE) return trailer_or_zeros(record, attr, order).time;
  if ((attr.sample_type & PERF_SAMPLE_TIME) == 0) return 0;
  return sample_word(record, attr, order, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
}

uint64_t event_id_of(Bytes record, const perf_event_attr& attr, std::endian order) {
  if (header_of(record, order).type != PERF_RECORD_SAMPLE) {
    // Events may have trailers of different sizes, and `attr` may be another event's.
    perf_event_attr only_id = attr;
    if (attr.sample_type & PERF_SAMPLE_IDENTIFIER) only_id.sample_type = PERF_SAMPLE_IDENTIFIER;
    return trailer_or_zeros(record, only_id, order).id;
  }
  if (attr.sample_type & PERF_SAMPLE_IDENTIFIER) return sample_word(record, attr, order, 0);
  if ((attr.sample_type & PERF_SAMPLE_ID) == 0) return 0;
  return sample_word(record, attr, order, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
}

}  // namespace jitprof::perfdata
