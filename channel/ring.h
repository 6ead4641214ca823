#pragma once

#include <atomic>

#include "base/bytes.h"
#include "channel/protocol.h"

namespace jitprof::channel {

/// The start of the memory that agent and recorder share. The ring's bytes follow. All zeros is its first state.
struct SharedMemory {
  /// When the latest garbage collection pause ended.
  std::atomic<uint64_t> collected_at;
  /// The addresses of the latest unloaded code, in a circle. A reader that is lapped knows that it missed some.
  std::atomic<uint64_t> unload_count;
  std::array<std::atomic<uint64_t>, 4096> unloaded;
  /// What did not fit in the ring.
  std::atomic<uint64_t> dropped_names;
  std::atomic<uint64_t> dropped_samples;
  std::atomic<uint64_t> dropped_notices;
  alignas(64) std::atomic<uint64_t> ring_head;
  alignas(64) std::atomic<uint64_t> ring_tail;
};

constexpr size_t shared_size(const Orders& orders) { return sizeof(SharedMemory) + orders.ring_size; }

/// Entries from any of the JVM's threads and signal handlers to the recorder. A writer never waits.
/// The reader trusts none of it, since the JVM can write anything there.
class Ring {
 public:
  Ring() = default;
  /// `size` bytes follow `shared`; it is a power of two.
  Ring(SharedMemory* shared, size_t size) : shared_(shared), size_(size) {}

  struct Room {
    std::span<uint8_t> bytes;  ///< empty if the ring is full
    uint64_t position = 0;
    bool crosses_half = false;
  };
  Room reserve(size_t size);
  /// Publishes the first `used` bytes of the room.
  void commit(const Room& room, size_t used);

  /// Empty if there is no finished entry. It lies in the shared memory until pop().
  Bytes front();
  void pop();
  /// The share of the ring that was read since the last call.
  double take_fill();

 private:
  struct Header;
  Header& header_at(uint64_t position) const;

  SharedMemory* shared_ = nullptr;
  size_t size_ = 0;
  // The reader's own.
  uint64_t tail_ = 0;
  uint64_t counted_until_ = 0;
  size_t front_size_ = 0;
};

}  // namespace jitprof::channel
