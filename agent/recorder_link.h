#pragma once

#include "channel/ring.h"
#include "channel/socket.h"

namespace jitprof::agent {

/// The agent's end of the channel. Any thread may use it, and only say_farewell() waits.
class RecorderLink {
 public:
  /// Greets the recorder that the environment names. False if there is none.
  bool connect(bool wants_files);

  bool connected() const { return connected_.load(std::memory_order_relaxed); }
  const Descriptor& socket() const { return socket_; }

  /// Handles what the recorder sent, putting a welcome's files into `dump` and `side`. For one thread only.
  void receive(Descriptor& dump, Descriptor& side);

  void name_thread(uint32_t tid, std::string_view name);
  /// From one thread at a time, as the JVM sends unloads.
  void code_unloaded(uint64_t address);
  void collection_started();
  void collection_finished();

  /// Tells why the agent gave up: to the recorder if there is one, else on standard error.
  __attribute__((format(printf, 2, 3))) void complain(const char* format, ...);

  /// Gives the recorder up to 100 ms to read the last names from this process's memory.
  void say_farewell();

 private:
  void send(channel::PacketType type);

  Descriptor socket_;
  channel::SharedMemory* shared_ = nullptr;
  std::atomic<bool> connected_ = false;
  std::atomic<bool> farewell_returned_ = false;
};

}  // namespace jitprof::agent
