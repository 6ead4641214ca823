#include "agent/recorder_link.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "base/clock.h"

namespace jitprof::agent {
namespace {

using channel::PacketType;

constexpr uint64_t kFarewellLimit = 100 * kNsPerMs;
constexpr uint64_t kPollInterval = 100'000;

/// The agent makes it, so that threads that start before the recorder answers are named too.
Descriptor make_shared_memory(size_t size) {
  // Passing this limit raises SIGXFSZ, which the JVM does not ignore yet.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size) return {};
  Descriptor memory(static_cast<int>(syscall(SYS_memfd_create, "jitprof", MFD_CLOEXEC | MFD_ALLOW_SEALING)));
  // The seal spares the recorder a SIGBUS.
  const bool made = memory && ftruncate(memory.get(), static_cast<off_t>(size)) == 0 &&
                    fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0;
  return made ? std::move(memory) : Descriptor();
}

void pause_briefly() {
  const timespec interval = to_timespec(kPollInterval);
  nanosleep(&interval, nullptr);
}

}  // namespace

/// Keeps the socket and the memory from being closed, if they are open.
class RecorderLink::Use {
 public:
  explicit Use(RecorderLink& link) : link_(link) {
    ++link.users_;
    is_open_ = link.connected_;
  }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() { --link_.users_; }
  explicit operator bool() const { return is_open_; }

 private:
  RecorderLink& link_;
  bool is_open_;
};

bool RecorderLink::open(const channel::Invitation& invitation, const channel::SocketAddress& address) {
  Descriptor socket = channel::connect_to(address);
  if (!socket) return false;
  // Once the recorder has gone, anyone can take its socket's name.
  const ucred recorder = channel::peer_of(socket);
  if (recorder.uid != geteuid() && recorder.uid != 0) return false;

  const size_t size = channel::shared_size(invitation.orders);
  Descriptor memory = make_shared_memory(size);
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (mapped == MAP_FAILED) return false;
  // Under Yama only ancestors may look into a process, and a recorder that attaches is none.
  if (recorder.pid != 0) prctl(PR_SET_PTRACER, recorder.pid, 0, 0, 0);

  invitation_ = invitation;
  socket_ = std::move(socket);
  memory_ = std::move(memory);
  shared_ = static_cast<channel::SharedMemory*>(mapped);
  ring_ = channel::Ring(shared_, invitation.orders.ring_size);
  return true;
}

// A process may always open its own memory, also where Yama lets nobody else do so.
bool RecorderLink::greet(channel::DumpPlace dump, bool names_threads) {
  channel::Packet hello{.type = PacketType::kHello, .dump = dump, .names_threads = names_threads, .time = now_ns()};
  std::ranges::copy(invitation_.secret, hello.text.data());
  const channel::Attachments attachments{Descriptor(fcntl(memory_.get(), F_DUPFD_CLOEXEC, 0)),
                                         Descriptor(::open("/proc/self/mem", O_RDONLY | O_CLOEXEC))};
  return connected_ = channel::send_packet(socket_, hello, attachments);
}

void RecorderLink::close() {
  connected_ = false;
  while (users_ != 0) pause_briefly();
  if (shared_ != nullptr) munmap(std::exchange(shared_, nullptr), channel::shared_size(orders()));
  memory_ = Descriptor();
  socket_ = Descriptor();
}

bool RecorderLink::receive(std::optional<channel::Attachments>& files) {
  channel::Attachments attachments;
  channel::Packet packet;
  const channel::Received received = channel::receive_packet(socket_, packet, attachments);
  if (received == channel::Received::kPacket && packet.type == PacketType::kWelcome) files = std::move(attachments);
  if (received == channel::Received::kPacket && packet.type == PacketType::kFarewell) farewell_returned_ = true;
  return received != channel::Received::kClosed;
}

bool RecorderLink::send(const channel::Packet& packet) {
  const Use use(*this);
  return use && channel::send_packet(socket_, packet);
}

// The time is read once the place in the ring is fixed, which keeps the entries nearly in time order.
channel::Ring::Room RecorderLink::begin_message(channel::Message message, std::string_view text, size_t rest_size) {
  message.text_size = std::min(text.size(), channel::kMaxMessageText);
  const channel::Ring::Room room = ring_.reserve(sizeof(message) + align_up(message.text_size, 8) + rest_size);
  if (room.bytes.empty()) return room;
  message.time = now_ns();
  std::memcpy(room.bytes.data(), &message, sizeof(message));
  std::copy_n(text.begin(), message.text_size, room.bytes.data() + sizeof(message));
  return room;
}

void RecorderLink::end_message(const channel::Ring::Room& room, size_t used) {
  ring_.commit(room, used);
  if (room.crosses_half) send({.type = PacketType::kHurry});
}

void RecorderLink::name_thread(uint32_t tid, std::string_view name) {
  const Use use(*this);
  if (!use) return;
  const channel::Ring::Room room = begin_message({.type = channel::MessageType::kThreadName, .tid = tid}, name, 0);
  if (room.bytes.empty()) {
    ++shared_->dropped_names;
  } else {
    end_message(room, room.bytes.size());
  }
}

void RecorderLink::send_sample(channel::Message message, std::string_view text,
                               const channel::SampledRegisters& registers, uint64_t stack_end) {
  const Use use(*this);
  if (!use) return;
  // glibc and musl keep a thread's descriptor at the top of its stack.
  const uint64_t sp = registers[channel::kStackPointerIndex];
  const size_t wanted = std::min<uint64_t>({orders().stack_size, (uint64_t)pthread_self() - sp, stack_end - sp});
  const channel::Ring::Room room = begin_message(message, text, sizeof(registers) + wanted);
  if (room.bytes.empty()) {
    ++shared_->dropped_samples;
    return;
  }
  uint8_t* stack = room.bytes.data() + room.bytes.size() - wanted;
  std::memcpy(stack - sizeof(registers), registers.data(), sizeof(registers));
  if (stack_end != 0) {
    std::memcpy(stack, reinterpret_cast<const void*>(sp), wanted);
    return end_message(room, room.bytes.size());
  }
  // The thread may be on a stack of any size. Where memcpy would fault, the kernel's copy just ends.
  const long copied = syscall(SYS_pwrite64, memory_.get(), sp, wanted, stack - reinterpret_cast<uint8_t*>(shared_));
  end_message(room, room.bytes.size() - wanted + std::max(copied, 0L));
}

void RecorderLink::send_notice(const channel::Message& message) {
  const Use use(*this);
  if (!use) return;
  const channel::Ring::Room room = begin_message(message, {}, 0);
  if (room.bytes.empty()) {
    ++(message.type == channel::MessageType::kPause ? shared_->dropped_names : shared_->dropped_notices);
  } else {
    end_message(room, room.bytes.size());
  }
}

double RecorderLink::ring_fill() {
  const Use use(*this);
  if (!use) return 0;
  const uint64_t tail = shared_->ring_tail.load(std::memory_order_acquire);
  return std::min(1.0,
                  static_cast<double>(shared_->ring_head.load(std::memory_order_relaxed) - tail) / orders().ring_size);
}

void RecorderLink::code_unloaded(uint64_t address) {
  const Use use(*this);
  if (!use) return;
  shared_->unloaded[shared_->unload_count % shared_->unloaded.size()] = address;
  ++shared_->unload_count;
}

void RecorderLink::collection_started() {
  paused_at_ = now_ns();
  send({.type = PacketType::kHurry});
}

void RecorderLink::collection_finished() {
  const uint64_t now = now_ns();
  if (const Use use(*this); use) shared_->collected_at.store(now);
  const uint64_t start = paused_at_.exchange(0);
  if (start != 0) send_notice({.type = channel::MessageType::kPause, .amount = now - start});
}

void RecorderLink::complain(const char* format, ...) {
  channel::Packet problem{.type = PacketType::kProblem};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(problem.text.data(), problem.text.size(), format, arguments);
  va_end(arguments);
  if (send(problem)) return;
  std::ranges::replace(problem.text, '\n', ' ');
  dprintf(STDERR_FILENO, "jitprof agent: %s. The JVM runs on, but its code is not named.\n", problem.text.data());
}

void RecorderLink::refuse(std::string_view reason) {
  channel::Packet refusal{.type = PacketType::kRefusal};
  std::copy_n(reason.begin(), std::min(reason.size(), refusal.text.size() - 1), refusal.text.data());
  send(refusal);
}

void RecorderLink::say_farewell() {
  send({.type = PacketType::kFarewell, .time = now_ns()});
  for (const uint64_t limit = now_ns() + kFarewellLimit; connected() && !farewell_returned_ && now_ns() < limit;) {
    pause_briefly();
  }
}

}  // namespace jitprof::agent
