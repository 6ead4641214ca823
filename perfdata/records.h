#pragma once

// The records of perf.data and of the kernel's ring, which are the same. Decoding allocates nothing: text and arrays
// are views into the record. The layouts are those of <linux/perf_event.h>.

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/cursor.h"

namespace jitprof::perfdata {

/// The record types that perf adds to the kernel's PERF_RECORD_*. They have no sample_id trailer.
enum ToolRecordType : uint32_t {
  kFirstToolRecord = 64,
  kAttrRecord = 64,
  kTracingDataRecord = 66,
  kBuildIdRecord = 67,
  kFinishedRound = 68,
  kAuxTraceRecord = 71,
  kEventUpdateRecord = 78,
  kFeatureRecord = 80,
  kCompressedRecord = 81,
  kCompressed2Record = 83,
};

inline constexpr size_t kRecordHeaderSize = 8;
/// A record's size field has 16 bits, and records are multiples of 8 bytes.
inline constexpr size_t kMaxRecordSize = 0xFFF8;
/// The pid of the kernel's own mappings.
inline constexpr uint32_t kKernelPid = UINT32_MAX;

/// Reads the header that `record` starts with.
inline perf_event_header header_of(Bytes record, std::endian order = std::endian::native) {
  Cursor in(record, order);
  return {.type = in.u32(), .misc = in.u16(), .size = in.u16()};
}

/// A view of 64-bit words in either byte order and at any alignment.
class Words {
 public:
  Words() = default;
  Words(Bytes bytes, std::endian order) : bytes_(bytes), order_(order) {}
  explicit Words(std::span<const uint64_t> words)
      : bytes_(reinterpret_cast<const uint8_t*>(words.data()), words.size_bytes()) {}

  size_t size() const { return bytes_.size() / sizeof(uint64_t); }
  bool empty() const { return bytes_.empty(); }
  Bytes bytes() const { return bytes_; }
  std::endian order() const { return order_; }

  uint64_t operator[](size_t index) const {
    uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + index * sizeof(word), sizeof(word));
    return in_order(word, order_);
  }

  struct Iterator {
    const Words* words;
    size_t index;

    uint64_t operator*() const { return (*words)[index]; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  Bytes bytes_;
  std::endian order_ = std::endian::native;
};

/// Who, when and for which event. Under sample_id_all it ends every kernel record that is no sample.
/// Here and in Sample, fields that the attr does not ask for are 0 or empty.
struct SampleId {
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t time = 0;
  uint64_t id = 0;  ///< PERF_SAMPLE_ID or PERF_SAMPLE_IDENTIFIER
  uint64_t stream_id = 0;
  uint32_t cpu = 0;
};

struct Registers {
  uint64_t abi = PERF_SAMPLE_REGS_ABI_NONE;  ///< NONE, with no values, in a kernel thread
  Words values;                              ///< one for each bit of the attr's mask, lowest bit first
};

/// Each entry of a branch stack is from, to and flags.
inline constexpr size_t kWordsPerBranch = 3;

struct Sample {
  uint16_t misc = 0;  ///< holds the CPU mode
  uint64_t ip = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t time = 0;
  uint64_t address = 0;
  uint64_t id = 0;
  uint64_t stream_id = 0;
  uint32_t cpu = 0;
  uint64_t period = 0;  ///< without PERF_SAMPLE_PERIOD, the attr's fixed period, or 1 if it has a frequency
  Words read_values;    ///< all of struct read_format
  Words callchain;      ///< leaf first, with PERF_CONTEXT_* markers
  Bytes raw;
  uint64_t branch_hw_index = 0;
  Words branches;
  Words branch_counters;
  Registers user_registers;
  Bytes user_stack;  ///< only the part that the kernel filled
  uint64_t weight = 0;
  uint64_t data_source = 0;
  uint64_t transaction = 0;
  Registers interrupt_registers;
  uint64_t physical_address = 0;
  uint64_t cgroup = 0;
  uint64_t data_page_size = 0;
  uint64_t code_page_size = 0;
  Bytes aux;
};

/// Whether a callchain entry is a PERF_CONTEXT_* marker rather than an address.
constexpr bool is_context_marker(uint64_t entry) { return entry >= PERF_CONTEXT_MAX; }

/// perf keeps at most 20 bytes of a build id.
struct BuildId {
  std::array<uint8_t, 20> data{};
  uint8_t size = 0;

  static BuildId of(Bytes bytes) {
    BuildId id;
    id.size = std::min(bytes.size(), id.data.size());
    std::copy_n(bytes.begin(), id.size, id.data.begin());
    return id;
  }
  Bytes bytes() const { return {data.data(), size}; }
  bool empty() const { return size == 0; }
  bool operator==(const BuildId&) const = default;
};

/// MMAP and MMAP2. The latter has either a build id or a device and an inode.
struct Mmap {
  uint16_t misc = PERF_RECORD_MISC_USER;
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t file_offset = 0;
  uint32_t device_major = 0;
  uint32_t device_minor = 0;
  uint64_t inode = 0;
  uint64_t inode_generation = 0;
  BuildId build_id;
  uint32_t protection = 0;  ///< PROT_*; for MMAP it follows from PERF_RECORD_MISC_MMAP_DATA
  uint32_t flags = 0;       ///< MAP_*
  std::string_view path;
};

struct Comm {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string_view name;
  bool exec = false;
};

/// FORK and EXIT. A new thread has its parent's pid.
struct Task {
  uint32_t pid = 0;
  uint32_t parent_pid = 0;
  uint32_t tid = 0;
  uint32_t parent_tid = 0;
  uint64_t time = 0;
  /// PERF_RECORD_MISC_FORK_EXEC: made up for a task that was already running, so it inherits no mappings.
  bool synthesized = false;
};

/// Records that did not fit in the ring.
struct Lost {
  uint64_t id = 0;
  uint64_t count = 0;
};

/// Samples that the hardware dropped. Since 6.1, perf also ends a file with each event's total of Lost in this form.
struct LostSamples {
  uint64_t count = 0;
};

// Each takes a whole record of its type, header included, and gives nullopt if it is too short for its content.

std::optional<Sample> decode_sample(Bytes record, const perf_event_attr& attr, std::endian order = std::endian::native);
std::optional<Mmap> decode_mmap(Bytes record, std::endian order = std::endian::native);
std::optional<Comm> decode_comm(Bytes record, std::endian order = std::endian::native);
std::optional<Task> decode_task(Bytes record, std::endian order = std::endian::native);
std::optional<Lost> decode_lost(Bytes record, std::endian order = std::endian::native);
std::optional<LostSamples> decode_lost_samples(Bytes record, std::endian order = std::endian::native);

/// The trailer of a kernel record that is no sample; all zeros without sample_id_all.
std::optional<SampleId> decode_sample_id(Bytes record, const perf_event_attr& attr,
                                         std::endian order = std::endian::native);

// One field of any record, without decoding the rest; 0 if the record has none.

uint64_t time_of(Bytes record, const perf_event_attr& attr, std::endian order = std::endian::native);
uint64_t event_id_of(Bytes record, const perf_event_attr& attr, std::endian order = std::endian::native);

}  // namespace jitprof::perfdata
