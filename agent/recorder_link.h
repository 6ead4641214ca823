#pragma once

#include <optional>

#include "channel/ring.h"
#include "channel/socket.h"

namespace jitprof::agent {

/// The agent's end of the channel, for one recorder at a time. Any thread may send at any time, also from a signal
/// handler and while the link is closed, and only say_farewell() waits for the recorder.
class RecorderLink {
 public:
  /// False if the recorder is not there.
  bool open(const channel::Invitation& invitation, const channel::SocketAddress& address);
  bool greet(channel::DumpPlace dump, bool names_threads);
  /// Waits for the threads that are sending, and frees the socket and the memory.
  void close();

  bool connected() const { return connected_.load(std::memory_order_relaxed); }
  const channel::Orders& orders() const { return invitation_.orders; }

  /// For the thread that will call close().
  const Descriptor& socket() const { return socket_; }
  /// Handles what the recorder sent, putting a welcome's dump and side file into `files`. False once it has left.
  bool receive(std::optional<channel::Attachments>& files);

  void name_thread(uint32_t tid, std::string_view name);
  /// Sends the calling thread's stack from the registers' stack pointer up. It sets the message's time.
  /// `stack_end` makes the copy cheaper, and must be 0 unless all up to there is sure to be readable.
  void send_sample(channel::Message message, std::string_view text, const channel::SampledRegisters& registers,
                   uint64_t stack_end = 0);
  /// A message with no text and no stack.
  void send_notice(const channel::Message& message);
  /// The share of the ring that the recorder has yet to read.
  double ring_fill();
  /// From one thread at a time, as the JVM sends unloads.
  void code_unloaded(uint64_t address);
  void collection_started();
  void collection_finished();

  /// Tells what the agent gave up: to the recorder if there is one, else on standard error.
  __attribute__((format(printf, 2, 3))) void complain(const char* format, ...);
  /// Tells the recorder why one of its orders cannot be followed.
  void refuse(std::string_view reason);

  /// Gives the recorder up to 100 ms to read the last names from this process's memory.
  void say_farewell();

 private:
  class Use;

  /// Empty if the ring is full. The room after the text has `rest_size` bytes.
  channel::Ring::Room begin_message(channel::Message message, std::string_view text, size_t rest_size);
  void end_message(const channel::Ring::Room& room, size_t used);
  bool send(const channel::Packet& packet);

  channel::Invitation invitation_;
  Descriptor socket_;
  Descriptor memory_;
  channel::SharedMemory* shared_ = nullptr;
  channel::Ring ring_;
  std::atomic<bool> connected_ = false;
  std::atomic<uint64_t> paused_at_ = 0;
  std::atomic<uint32_t> users_ = 0;
  std::atomic<bool> farewell_returned_ = false;
};

}  // namespace jitprof::agent
