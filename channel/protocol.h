#pragma once

// What agent and recorder say to each other. Both run on one machine, so structs travel as they are.

#include <array>
#include <cstdint>

namespace jitprof::channel {

inline constexpr uint32_t kVersion = 1;

/// Holds the name of the recorder's socket and then its secret, kTokenSize characters each.
/// Anyone can see the name, so the secret tells our command's JVMs from strangers.
inline constexpr const char* kVariable = "JITPROF_CHANNEL";
inline constexpr size_t kTokenSize = 32;
using Token = std::array<char, kTokenSize>;

enum class PacketType : uint32_t {
  kHello,       ///< from the agent: `text` is the secret, and the shared memory is attached
  kWelcome,     ///< from the recorder, with the dump and side file attached if they were asked for
  kCollecting,  ///< from the agent: a collection starts, so classes may soon be gone
  kFarewell,    ///< from the agent, which waits briefly for the same in return: the process is about to exit
  kProblem,     ///< from the agent: `text` says why it gave up
};

struct Packet {
  uint32_t version = kVersion;
  PacketType type = PacketType::kHello;
  uint32_t pid = 0;  ///< as the sender sees it
  uint32_t wants_files = 0;
  uint64_t time = 0;
  std::array<char, 488> text{};
};

enum class MessageType : uint32_t {
  kThreadName,  ///< `subject` is a thread id, and the name in modified UTF-8 follows
};

/// Opens each message in the ring.
struct Message {
  MessageType type;
  uint32_t text_size = 0;
  uint64_t time;
  uint64_t subject;
};

}  // namespace jitprof::channel
