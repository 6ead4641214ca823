#include "channel/ring.h"

#include <utility>

namespace jitprof::channel {
namespace {

/// Old entries are not cleared, so the mark of a finished one depends on its position and is unlike any real data.
constexpr uint64_t stamp_of(uint64_t position) { return position ^ 0xA7C1'5E3B'9D24'F681; }

}  // namespace

struct Ring::Header {
  std::atomic<uint64_t> stamp;
  std::atomic<uint32_t> size;  ///< up to the next header
  std::atomic<uint32_t> used;
};

Ring::Header& Ring::header_at(uint64_t position) const {
  return *reinterpret_cast<Header*>(reinterpret_cast<uint8_t*>(shared_ + 1) + position % size_);
}

// An entry never wraps, so that a stack can be walked where it lies. An empty one fills the ring's end.
Ring::Room Ring::reserve(size_t size) {
  const size_t needed = sizeof(Header) + align_up(size, sizeof(Header));
  uint64_t head = shared_->ring_head.load(std::memory_order_relaxed);
  uint64_t start = 0;
  uint64_t tail = 0;
  do {
    start = head % size_ + needed > size_ ? align_up(head, size_) : head;
    // Acquire: the reader is done with the bytes that it gave back.
    tail = shared_->ring_tail.load(std::memory_order_acquire);
    if (needed > size_ || start + needed > tail + size_) return {};
  } while (!shared_->ring_head.compare_exchange_weak(head, start + needed, std::memory_order_relaxed));

  if (start != head) {
    header_at(head).size.store(start - head, std::memory_order_relaxed);
    commit({.position = head}, 0);
  }
  Header& header = header_at(start);
  header.size.store(needed, std::memory_order_relaxed);
  return {.bytes = {reinterpret_cast<uint8_t*>(&header + 1), size},
          .position = start,
          .crosses_half = head - tail < size_ / 2 && start + needed - tail >= size_ / 2};
}

void Ring::commit(const Room& room, size_t used) {
  Header& header = header_at(room.position);
  header.used.store(used, std::memory_order_relaxed);
  header.stamp.store(stamp_of(room.position), std::memory_order_release);
}

Bytes Ring::front() {
  // A writer makes at most one empty entry in a row.
  for (int entries = 0; entries < 2; ++entries, pop()) {
    const Header& header = header_at(tail_);
    if (header.stamp.load(std::memory_order_acquire) != stamp_of(tail_)) break;
    const size_t size = header.size.load(std::memory_order_relaxed);
    const size_t used = header.used.load(std::memory_order_relaxed);
    if (size % sizeof(Header) != 0 || size < sizeof(Header) + used || tail_ % size_ + size > size_) break;
    front_size_ = size;
    if (used != 0) return {reinterpret_cast<const uint8_t*>(&header + 1), used};
  }
  return {};
}

void Ring::pop() {
  tail_ += std::exchange(front_size_, 0);
  shared_->ring_tail.store(tail_, std::memory_order_release);
}

double Ring::take_fill() {
  return static_cast<double>(tail_ - std::exchange(counted_until_, tail_)) / static_cast<double>(size_);
}

}  // namespace jitprof::channel
