#include <doctest/doctest.h>
#include <sys/mman.h>

#include <numeric>

#include "perfdata/record_encoder.h"
#include "perfdata/sorter.h"
#include "tests/support/inputs.h"
#include "tests/support/shell.h"

namespace jitprof::perfdata {
namespace {

using namespace test;

std::vector<uint64_t> copy_of(const Words& words) {
  std::vector<uint64_t> copy;
  for (const uint64_t word : words) copy.push_back(word);
  return copy;
}

perf_event_attr attr_with(uint64_t sample_type) {
  perf_event_attr attr{.sample_type = sample_type};
  attr.sample_id_all = 1;
  attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED;
  attr.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX;
  attr.sample_regs_user = 0b10101;
  attr.sample_regs_intr = 0b111;
  return attr;
}

const std::vector<uint64_t> kThree = {31, 32, 33};
const std::vector<uint64_t> kGroupOfTwo = {2, 1000, 41, 1, 42, 2};

Sample full_sample() {
  return {.misc = PERF_RECORD_MISC_USER,
          .ip = 1,
          .pid = 2,
          .tid = 3,
          .time = 4,
          .address = 5,
          .id = 6,
          .stream_id = 7,
          .cpu = 8,
          .period = 9,
          .read_values = Words(kGroupOfTwo),
          .callchain = Words(kThree),
          .raw = bytes_of("four"),
          .branch_hw_index = 10,
          .branches = Words(kThree),
          .user_registers = {PERF_SAMPLE_REGS_ABI_64, Words(kThree)},
          .user_stack = bytes_of("stack"),
          .weight = 11,
          .data_source = 12,
          .transaction = 13,
          .interrupt_registers = {PERF_SAMPLE_REGS_ABI_64, Words(kThree)},
          .physical_address = 14,
          .cgroup = 15,
          .data_page_size = 16,
          .code_page_size = 17,
          .aux = bytes_of("aux data")};
}

TEST_CASE("a sample with every field decodes to what was encoded") {
  const perf_event_attr attr = attr_with(PERF_SAMPLE_WEIGHT_STRUCT - 1);
  for (const std::endian order : kByteOrders) {
    Encoder out(order);
    encode_sample(out, attr, full_sample());
    CHECK(header_of(out.view(), order).size == out.size());
    const Sample got = decode_sample(out.view(), attr, order).value();
    std::vector<uint64_t> expected(17);
    std::iota(expected.begin(), expected.end(), 1);
    CHECK(std::vector<uint64_t>{got.ip, got.pid, got.tid, got.time, got.address, got.id, got.stream_id, got.cpu,
                                got.period, got.branch_hw_index, got.weight, got.data_source, got.transaction,
                                got.physical_address, got.cgroup, got.data_page_size, got.code_page_size} == expected);
    CHECK(copy_of(got.read_values) == kGroupOfTwo);
    for (const Words& words :
         {got.callchain, got.branches, got.user_registers.values, got.interrupt_registers.values}) {
      CHECK(copy_of(words) == kThree);
    }
    CHECK(text_of(got.raw) == "four");
    CHECK(text_of(got.user_stack) == "stack");
    CHECK(text_of(got.aux) == "aux data");
    for (size_t size = 0; size < out.size(); ++size) CHECK(!decode_sample(out.view().first(size), attr, order));
  }
}

TEST_CASE("time and id are found among any choice of fields") {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const perf_event_attr attr = attr_with(random() % PERF_SAMPLE_WEIGHT_STRUCT);
    const std::endian order = kByteOrders[round % 2];
    Encoder sample(order);
    encode_sample(sample, attr, full_sample());
    Encoder lost(order);
    encode_lost(lost, attr, {.id = 99, .count = 98},
                {.pid = 2, .tid = 3, .time = 4, .id = 6, .stream_id = 7, .cpu = 8});
    for (const Bytes record : {sample.view(), lost.view()}) {
      CHECK(time_of(record, attr, order) == (attr.sample_type & PERF_SAMPLE_TIME ? 4 : 0));
      CHECK(event_id_of(record, attr, order) == (attr.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? 6 : 0));
    }
    Encoder again(order);
    encode_sample(again, attr, decode_sample(sample.view(), attr, order).value());
    CHECK(text_of(again.view()) == text_of(sample.view()));
  }
}

TEST_CASE("a sample too large for a record is refused, and leaves nothing") {
  const std::vector<uint64_t> frames(9000);
  Encoder out;
  CHECK(contains(error_of([&] { encode_sample(out, attr_with(PERF_SAMPLE_CALLCHAIN), {.callchain = Words(frames)}); }),
                 "a sample needs 72016 bytes"));
  CHECK(out.size() == 0);
}

TEST_CASE("records about processes decode to what was encoded") {
  const perf_event_attr attr = attr_with(PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
  const SampleId id{.pid = 1, .tid = 2, .time = 3};
  for (const std::endian order : kByteOrders) {
    Encoder out(order);
    encode_mmap(out, attr, {.pid = 1, .address = 4, .size = 5, .inode = 6, .protection = PROT_EXEC, .path = "/a b"},
                id);
    const Mmap mmap = decode_mmap(out.view(), order).value();
    CHECK(listed(mmap.pid, mmap.address, mmap.size, mmap.inode, mmap.protection) == listed(1, 4, 5, 6, PROT_EXEC));
    CHECK(mmap.path == "/a b");

    out.clear();
    encode_mmap(out, attr, {.build_id = BuildId::of(bytes_of("sixteen bytes id")), .path = "/lib"}, id);
    CHECK(text_of(decode_mmap(out.view(), order).value().build_id.bytes()) == "sixteen bytes id");

    for (const size_t length : {0, 15, 16, 300, 100'000}) {
      out.clear();
      encode_comm(out, attr, {.pid = 1, .tid = 2, .name = std::string(length, 'n'), .exec = true}, id);
      const Comm comm = decode_comm(out.view(), order).value();
      CHECK(comm.exec);
      CHECK(std::min<size_t>(comm.name.size(), 65'000) == std::min<size_t>(length, 65'000));
      CHECK(header_of(out.view(), order).size == out.size());
      CHECK(decode_sample_id(out.view(), attr, order).value().time == 3);
    }

    out.clear();
    encode_fork(out, attr, {1, 2, 3, 4, 5, true}, id);
    const Task task = decode_task(out.view(), order).value();
    CHECK(listed(task.pid, task.parent_pid, task.tid, task.parent_tid, task.time, task.synthesized) ==
          listed(1, 2, 3, 4, 5, true));

    out.clear();
    encode_lost_samples(out, attr, {.count = 7}, id);
    CHECK(decode_lost_samples(out.view(), order).value().count == 7);
  }
}

struct Item {
  uint64_t time;
  size_t position;

  bool operator==(const Item&) const = default;
};

TEST_CASE("the sorter orders stably, and holds no item for more than two rounds") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 50; ++trial) {
    Sorter<Item> sorter;
    std::vector<Item> pushed;
    std::vector<Item> popped;
    const auto drain = [&] {
      while (const Item* item = sorter.pop()) popped.push_back(*item);
    };
    for (uint64_t round = 0; round < 20; ++round) {
      const size_t pushed_before = pushed.size();
      for (unsigned left = random() % 30; left > 0; --left) {
        sorter.push(pushed.emplace_back(Item{round * 10 + random() % 21, pushed.size()}));
      }
      sorter.end_round();
      if (random() % 4 == 0) continue;
      drain();
      CHECK(popped.size() >= pushed_before);
    }
    sorter.finish();
    drain();
    std::ranges::stable_sort(pushed, {}, &Item::time);
    CHECK(popped == pushed);
  }
}

TEST_CASE("the sorter does not lose an item that comes too late") {
  Sorter<Item> sorter;
  sorter.push({10, 0});
  sorter.end_round();
  sorter.end_round();
  CHECK(sorter.pop()->time == 10);
  sorter.push({5, 1});
  sorter.end_round();
  CHECK(sorter.pop()->time == 5);
}

}  // namespace
}  // namespace jitprof::perfdata
