#include "channel/ring.h"

#include <algorithm>
#include <cstring>

namespace jitprof::channel {
namespace {

constexpr size_t kMessageWords = sizeof(Message) / 8;
using Words = std::array<uint64_t, kMessageWords + kMaxMessageText / 8>;

}  // namespace

void Ring::push(Message message, std::string_view text) {
  message.text_size = std::min(text.size(), kMaxMessageText);
  const size_t count = kMessageWords + (message.text_size + 7) / 8;
  Words body;
  body[count - 1] = 0;
  std::memcpy(body.data(), &message, sizeof(message));
  std::copy_n(text.begin(), message.text_size, reinterpret_cast<char*>(&body[kMessageWords]));

  uint64_t start = head_.load(std::memory_order_relaxed);
  do {
    // Acquire: the reader has zeroed the words that it gave back.
    if (start + 1 + count > tail_.load(std::memory_order_acquire) + kWords) {
      dropped_.fetch_add(1, std::memory_order_relaxed);
      return;
    }
  } while (!head_.compare_exchange_weak(start, start + 1 + count, std::memory_order_relaxed));
  for (size_t i = 0; i < count; ++i) word(start + 1 + i).store(body[i], std::memory_order_relaxed);
  word(start).store(count, std::memory_order_release);
}

bool Ring::pop(Message& message, std::array<char, kMaxMessageText>& text) {
  const uint64_t start = tail_.load(std::memory_order_relaxed);
  const uint64_t count = word(start).load(std::memory_order_acquire);
  Words body;
  if (count < kMessageWords || count > body.size()) return false;
  for (size_t i = 0; i < count; ++i) body[i] = word(start + 1 + i).load(std::memory_order_relaxed);
  for (size_t i = 0; i <= count; ++i) word(start + i).store(0, std::memory_order_relaxed);
  tail_.store(start + 1 + count, std::memory_order_release);

  std::memcpy(static_cast<void*>(&message), body.data(), sizeof(message));
  message.text_size = std::min<size_t>(message.text_size, (count - kMessageWords) * 8);
  std::memcpy(text.data(), &body[kMessageWords], message.text_size);
  return true;
}

}  // namespace jitprof::channel
