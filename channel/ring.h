#pragma once

#include <atomic>
#include <string_view>

#include "channel/protocol.h"

namespace jitprof::channel {

inline constexpr size_t kMaxMessageText = 1024;

/// Messages from any of the JVM's threads to the recorder. A full ring drops and counts; a writer never waits.
/// All zeros is its empty state. The reader trusts none of it, since the JVM can write anything there.
class Ring {
 public:
  /// Text past kMaxMessageText is cut off.
  void push(Message message, std::string_view text = {});

  /// False if there is no finished message. `text` gets `message.text_size` characters.
  bool pop(Message& message, std::array<char, kMaxMessageText>& text);

  uint64_t dropped() const { return dropped_.load(std::memory_order_relaxed); }

 private:
  static constexpr size_t kWords = 32 * 1024;

  std::atomic<uint64_t>& word(uint64_t position) { return words_[position % kWords]; }

  std::atomic<uint64_t> head_;
  std::atomic<uint64_t> dropped_;
  alignas(64) std::atomic<uint64_t> tail_;
  // A message is one word that is not 0 once the rest is written, then Message, then the text.
  alignas(64) std::array<std::atomic<uint64_t>, kWords> words_;
};

/// The memory that agent and recorder share.
struct SharedMemory {
  /// When the latest garbage collection pause ended.
  std::atomic<uint64_t> collected_at;
  /// The addresses of the latest unloaded code, in a circle. A reader that is lapped knows that it missed some.
  std::atomic<uint64_t> unload_count;
  std::array<std::atomic<uint64_t>, 4096> unloaded;
  Ring ring;
};

}  // namespace jitprof::channel
