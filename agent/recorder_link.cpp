#include "agent/recorder_link.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/clock.h"

namespace jitprof::agent {
namespace {

using channel::PacketType;

constexpr uint64_t kFarewellLimit = 100 * kNsPerMs;
constexpr uint64_t kFarewellPollInterval = 100'000;

/// The agent makes it, so that threads that start before the recorder answers are named too.
Descriptor make_shared_memory() {
  // Passing this limit raises SIGXFSZ, which the JVM does not ignore yet.
  if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) != 0 || size.rlim_cur < sizeof(channel::SharedMemory)) return {};
  Descriptor memory(static_cast<int>(syscall(SYS_memfd_create, "jitprof", MFD_CLOEXEC | MFD_ALLOW_SEALING)));
  // The seal spares the recorder a SIGBUS.
  const bool made = memory && ftruncate(memory.get(), sizeof(channel::SharedMemory)) == 0 &&
                    fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0;
  return made ? std::move(memory) : Descriptor();
}

}  // namespace

bool RecorderLink::connect(bool wants_files) {
  const char* tokens = std::getenv(channel::kVariable);
  if (tokens == nullptr || std::strlen(tokens) != 2 * channel::kTokenSize) return false;
  channel::Token name;
  std::copy_n(tokens, name.size(), name.data());
  Descriptor socket = channel::connect_to(name);
  if (!socket) return false;
  // Once the recorder has gone, anyone can take its socket's name.
  const ucred recorder = channel::peer_of(socket);
  if (recorder.uid != geteuid() && recorder.uid != 0) return false;

  const channel::Attachments memory{make_shared_memory()};
  void* mapped = mmap(nullptr, sizeof(channel::SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, memory[0].get(), 0);
  if (mapped == MAP_FAILED) return false;
  shared_ = static_cast<channel::SharedMemory*>(mapped);

  channel::Packet hello{
      .type = PacketType::kHello, .pid = static_cast<uint32_t>(getpid()), .wants_files = wants_files, .time = now_ns()};
  std::copy_n(tokens + name.size(), channel::kTokenSize, hello.text.data());
  if (!channel::send_packet(socket, hello, memory)) return false;
  // Under Yama only ancestors may read our memory, and a JVM that daemonized has left the recorder's tree.
  if (recorder.pid != 0) prctl(PR_SET_PTRACER, recorder.pid, 0, 0, 0);
  socket_ = std::move(socket);
  connected_ = true;
  return true;
}

void RecorderLink::receive(Descriptor& dump, Descriptor& side) {
  channel::Packet packet;
  channel::Attachments files;
  const channel::Received received = channel::receive_packet(socket_, packet, files);
  // The socket stays open: another thread may be about to use its number.
  if (received == channel::Received::kClosed) connected_ = false;
  if (received != channel::Received::kPacket) return;
  if (packet.type == PacketType::kFarewell) farewell_returned_ = true;
  if (packet.type == PacketType::kWelcome && files[0] && files[1]) {
    dump = std::move(files[0]);
    side = std::move(files[1]);
  }
}

void RecorderLink::send(PacketType type) {
  if (connected()) channel::send_packet(socket_, {.type = type, .time = now_ns()});
}

void RecorderLink::name_thread(uint32_t tid, std::string_view name) {
  if (connected())
    shared_->ring.push({.type = channel::MessageType::kThreadName, .time = now_ns(), .subject = tid}, name);
}

void RecorderLink::code_unloaded(uint64_t address) {
  if (!connected()) return;
  shared_->unloaded[shared_->unload_count % shared_->unloaded.size()] = address;
  ++shared_->unload_count;
}

void RecorderLink::collection_started() { send(PacketType::kCollecting); }

void RecorderLink::collection_finished() {
  if (connected()) shared_->collected_at.store(now_ns());
}

void RecorderLink::complain(const char* format, ...) {
  channel::Packet problem{.type = PacketType::kProblem};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(problem.text.data(), problem.text.size(), format, arguments);
  va_end(arguments);
  if (connected() && channel::send_packet(socket_, problem)) return;
  std::ranges::replace(problem.text, '\n', ' ');
  dprintf(STDERR_FILENO, "jitprof agent: %s. The JVM runs on, but its code is not named.\n", problem.text.data());
}

void RecorderLink::say_farewell() {
  send(PacketType::kFarewell);
  const timespec interval = to_timespec(kFarewellPollInterval);
  for (const uint64_t limit = now_ns() + kFarewellLimit; connected() && !farewell_returned_ && now_ns() < limit;) {
    nanosleep(&interval, nullptr);
  }
}

}  // namespace jitprof::agent
