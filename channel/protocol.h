#pragma once

// What agent and recorder say to each other. Both run on one machine, so structs travel as they are.

#include <array>
#include <cstddef>
#include <cstdint>

namespace jitprof::channel {

inline constexpr uint32_t kVersion = 3;

inline constexpr size_t kTokenSize = 32;
using Token = std::array<char, kTokenSize>;

/// What the recorder wants of an agent. It comes with the invitation, so that the agent never waits for it.
struct Orders {
  /// A power of two.
  uint32_t ring_size = 256 << 10;
  /// The most bytes of its stack that a sample copies.
  uint32_t stack_size = 0;
  /// Of each thread's CPU time between two samples; 0 for no timers.
  uint64_t timer_interval_ns = 0;
  /// The kernel samples user time, so the timers add only the rest.
  uint32_t only_system_time = 0;
  /// Otherwise the recorder reads the code from outside.
  uint32_t describes_code = 0;
  /// The mean bytes between two sampled allocations; 0 for none.
  uint32_t alloc_interval = 0;
  /// The agent says at the end which of the sampled objects are still alive.
  uint16_t keeps_live_objects = 0;
  uint16_t samples_locks = 0;
  uint64_t lock_threshold_ns = 0;

  bool needs_jvmti() const { return alloc_interval != 0 || samples_locks != 0; }
};

/// All that an agent needs to reach its recorder.
struct Invitation {
  uint64_t version = kVersion;
  Token name{};
  /// Anyone can see the socket's name, so this tells the invited JVMs from strangers.
  Token secret{};
  Orders orders;
};

/// Holds the invitation, as text, for the JVMs under a command.
inline constexpr const char* kVariable = "JITPROF_CHANNEL";

/// What Agent_OnAttach returns.
enum AttachResult : int { kAttached = 0, kBadInvitation = 71, kRecorderUnreachable = 72, kBusy = 73 };

enum class PacketType : uint32_t {
  kHello,     ///< from the agent: `text` is the secret; the shared memory and the JVM's own memory are attached
  kWelcome,   ///< from the recorder, with the dump and side file attached if they were asked for
  kHurry,     ///< from the agent: its ring is half full, or a collection starts and classes may soon be gone
  kFarewell,  ///< from the agent, which waits briefly for the same in return: the process is about to exit
  kProblem,   ///< from the agent: `text` says what it gave up, and why
  kRefusal,   ///< from the agent: `text` says why the JVM cannot follow one of the orders
};

/// Where the agent's descriptions of code go.
enum class DumpPlace : uint32_t { kNowhere, kOwnFiles, kRecordersFiles };

struct Packet {
  uint32_t version = kVersion;
  PacketType type = PacketType::kHello;
  DumpPlace dump = DumpPlace::kNowhere;
  uint32_t names_threads = 0;
  uint64_t time = 0;
  std::array<char, 488> text{};
};

enum class MessageType : uint32_t {
  kThreadName,   ///< the text is the name, in modified UTF-8
  kTimerSample,  ///< `amount` is the CPU time that it stands for
  kPause,        ///< no sample: a pause for garbage collection has ended, and `amount` is its length
  kAllocation,   ///< the text is the class's signature; `amount` is kOneObject, or more if others were left out
  kLockWait,     ///< the text is the signature of the lock's class; `amount` is the waiting that it stands for
  kObjectFreed,  ///< no sample: only `object_tag`
  kCollection,   ///< no sample: a pause for garbage collection has ended
};

inline constexpr uint64_t kOneObject = 1 << 10;

inline constexpr size_t kMaxMessageText = 1024;

/// Opens each entry of the ring. The text follows, padded to 8 bytes, and then a sample's registers and stack bytes.
struct Message {
  MessageType type;
  uint32_t tid = 0;  ///< as the JVM sees it
  uint64_t time = 0;
  uint64_t amount = 0;
  uint64_t text_size = 0;
  uint64_t object_size = 0;
  uint64_t object_tag = 0;
};

/// In the order of the kernel's samples: ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15.
using SampledRegisters = std::array<uint64_t, 17>;
inline constexpr size_t kFramePointerIndex = 6;
inline constexpr size_t kStackPointerIndex = 7;
inline constexpr size_t kInstructionPointerIndex = 8;

}  // namespace jitprof::channel
