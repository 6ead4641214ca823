#include "recorder/agents/agent_connection.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cmath>

#include "base/clock.h"
#include "jitdump/java_names.h"
#include "jitdump/side_format.h"
#include "perfdata/record_encoder.h"
#include "recorder/plan.h"

namespace jitprof::recorder {
namespace {

/// The JVM samples as if each byte had the same small chance, so a large object is nearly sure to be chosen.
double bytes_per_sample(uint64_t object_size, uint64_t interval) {
  const auto size = static_cast<double>(std::max<uint64_t>(object_size, 1));
  return size / -std::expm1(-size / static_cast<double>(interval));
}

}  // namespace

AgentConnection::AgentConnection(Descriptor socket, const AgentTerms& terms)
    : socket_(std::move(socket)),
      terms_(terms),
      pid_(channel::peer_of(socket_).pid),
      ids_(pid_),
      clock_offset_(clock_offset_of(pid_)) {}

AgentConnection::~AgentConnection() {
  if (shared_ != nullptr) munmap(shared_, channel::shared_size(terms_.orders));
}

bool AgentConnection::map_shared_memory(const Descriptor& memory) {
  // Memory that the JVM could shrink would let it crash us.
  const int seals = fcntl(memory.get(), F_GET_SEALS);
  const size_t size = channel::shared_size(terms_.orders);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || lseek(memory.get(), 0, SEEK_END) < static_cast<off_t>(size))
    return false;
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (mapped == MAP_FAILED) return false;
  shared_ = static_cast<channel::SharedMemory*>(mapped);
  ring_ = channel::Ring(shared_, terms_.orders.ring_size);
  return true;
}

// The JVM can claim any time, and one in the future would hold up the ring.
uint64_t AgentConnection::time_of(uint64_t claimed) const {
  const uint64_t time = claimed - clock_offset_;
  return time >= hello_.time && time <= now_ns() ? time : std::max(batch_time_, hello_.time);
}

void AgentConnection::begin_batch(uint64_t time) {
  batch_time_ = time;
  batch_size_ = 0;
  ids_.expect_new_threads();
  const uint64_t dropped = shared_ != nullptr ? shared_->dropped_samples.load() : 0;
  if (dropped <= counted_loss_ || record_.size() != 0) return;
  const uint64_t id = terms_.events.front().ids.front();
  perfdata::encode_lost(record_, terms_.events.front().attr,
                        {.id = id, .count = dropped - std::exchange(counted_loss_, dropped)},
                        {.pid = pid_, .tid = pid_, .time = time, .id = id});
}

std::optional<uint64_t> AgentConnection::front_time() {
  if (record_.size() != 0) return perfdata::time_of(record_.view(), terms_.events.front().attr);
  // A JVM that writes as fast as we read must not keep us from all else.
  const Bytes entry = shared_ != nullptr && batch_size_ < terms_.orders.ring_size ? ring_.front() : Bytes();
  if (entry.size() < sizeof(message_)) return std::nullopt;
  std::memcpy(static_cast<void*>(&message_), entry.data(), sizeof(message_));
  return message_.time = time_of(message_.time);
}

void AgentConnection::deliver_name(uint32_t tid, Bytes name, Stage& stage) const {
  PodVector<char> text;
  jitdump::append_utf8(text, text_of(name));
  if (text.empty() || tid == 0) return;
  Encoder record;
  perfdata::encode_comm(record, terms_.events.front().attr,
                        {.pid = pid_, .tid = tid, .name = {text.data(), text.size()}},
                        {.pid = pid_, .tid = tid, .time = message_.time});
  stage.on_record(record.view());
}

void AgentConnection::deliver_timer_sample(perfdata::Sample sample, Stage& stage) {
  const uint64_t interval = terms_.orders.timer_interval_ns;
  if (interval == 0) return;
  sample.id = terms_.events.front().ids.front();
  if (terms_.orders.only_system_time == 0) return stage.on_sample(0, sample);
  // Beside the kernel's samples, counts stay in proportion to time only if each sample has the same period.
  sample.period = interval;
  static const uint64_t cpus = sysconf(_SC_NPROCESSORS_CONF);
  const uint64_t possible_ns = (message_.time - hello_.time + kNsPerSecond) * cpus;
  for (uint64_t left = message_.amount / interval; left > 0 && system_ns_ < possible_ns;
       --left, system_ns_ += interval) {
    stage.on_labelled_sample(0, sample, jitdump::kSystemTimeFrame);
  }
}

void AgentConnection::deliver_java_sample(perfdata::Sample sample, Bytes signature, Stage& stage) {
  using perfdata::OwnEvent;
  const channel::Orders& orders = terms_.orders;
  const OwnEvent of_objects = orders.keeps_live_objects != 0 ? OwnEvent::kLive : OwnEvent::kAlloc;
  const bool is_allocation = message_.type == channel::MessageType::kAllocation;
  const std::optional<uint32_t> event = index_of(is_allocation ? of_objects : OwnEvent::kLock, terms_.events);
  if (!event) return;
  sample.id = terms_.events[*event].ids.front();
  if (is_allocation) {
    const double objects = static_cast<double>(message_.amount) / channel::kOneObject;
    sample.period = std::llround(objects * bytes_per_sample(message_.object_size, orders.alloc_interval));
    sample.weight = message_.object_size;
    sample.address = message_.object_tag;
  }
  class_name_.clear();
  jitdump::append_type_name(class_name_, text_of(signature));
  const std::string_view name(class_name_.data(), class_name_.size());
  stage.on_labelled_sample(*event, sample, name.empty() ? "[unnamed: class]" : name);
}

void AgentConnection::deliver_front(Stage& stage) {
  if (record_.size() != 0) {
    stage.on_record(record_.view());
    return record_.clear();
  }
  Cursor in(ring_.front());
  batch_size_ += in.remaining();
  in.skip(sizeof(message_));
  const size_t text_size = std::min<uint64_t>(message_.text_size, channel::kMaxMessageText);
  const Bytes text = in.bytes(text_size);
  in.skip(align_up(text_size, 8) - text_size);
  const uint32_t tid = ids_.ours(message_.tid);

  if (message_.type == channel::MessageType::kThreadName) {
    deliver_name(tid, text, stage);
  } else if (message_.type == channel::MessageType::kPause) {
    const uint64_t duration = std::min(message_.amount, message_.time);
    stage.on_pause(pid_, message_.time - duration, duration);
  } else if (message_.type == channel::MessageType::kObjectFreed) {
    terms_.live_objects->on_freed(pid_, message_.object_tag);
  } else if (message_.type == channel::MessageType::kCollection) {
    terms_.live_objects->on_collection(pid_, message_.time);
  } else if (const perfdata::Words registers(in.bytes(sizeof(channel::SampledRegisters)), std::endian::native);
             in.ok()) {
    perfdata::Sample sample{.misc = PERF_RECORD_MISC_USER,
                            .ip = registers[channel::kInstructionPointerIndex],
                            .pid = pid_,
                            .tid = tid != 0 ? tid : pid_,
                            .time = message_.time,
                            .period = message_.amount};
    if (terms_.orders.stack_size != 0) {
      sample.user_registers = {.abi = PERF_SAMPLE_REGS_ABI_64, .values = registers};
      sample.user_stack = in.bytes(std::min<size_t>(in.remaining(), terms_.orders.stack_size));
    }
    if (message_.type == channel::MessageType::kTimerSample) {
      deliver_timer_sample(sample, stage);
    } else {
      deliver_java_sample(sample, text, stage);
    }
  }
  ring_.pop();
}

}  // namespace jitprof::recorder
